# shellcheck shell=bash
# Shared by the scripts in this folder, which run from the top of the project.

# Where to build. Each sanitizer gets a folder beside it.
# shellcheck disable=SC2034 # the scripts use it
build_dir=${TAGS_BUILD_DIR:-build}
jobs=$(nproc)

build_packages=(
    build-essential cmake ninja-build pkg-config libxxhash-dev libssl-dev libjemalloc-dev libyajl-dev
    libunistring-dev libcmocka-dev libleveldb-dev libfuse3-dev fuse3
    libcsv-dev libsnappy-dev libedit-dev libevent-dev
)
# shellcheck disable=SC2034 # the scripts use them
{
    report_packages=(python3-jinja2 gnuplot-nox)
    peer_packages=(librocksdb-dev liblmdb-dev libtkrzw-dev libsqlite3-dev)
    test_packages=(
        lmdb-utils rocksdb-tools jq wordnet-base e2fsprogs valgrind attr fio git procps xz-utils
        file mandoc zsh redis-tools python3-redis libyaml-0-2 openssl
        "${report_packages[@]}"
    )
    fuzz_packages=(clang libclang-rt-dev)
    # With the optional peers, so that their benchmark drivers are checked too.
    lint_packages=(
        clang-format clang-tidy shellcheck jq mypy python3-venv python3-jinja2 "${peer_packages[@]}"
    )
}

say() {
    printf '\n== %s\n' "$*"
}

# takes_no_arguments "$@" <<<HELP
takes_no_arguments() {
    (($# > 0)) || return 0
    case $1 in
    -h | --help) cat && exit 0 ;;
    *) cat >&2 && exit 2 ;;
    esac
}

# Installs what the build needs, and the packages named, after saying which are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian. Make sure you have the like of: ${build_packages[*]} $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "${build_packages[@]}" "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return
    fi
    say "Installing missing packages: ${missing[*]}"
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
            exit 2
        fi
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Puts Debian's redis-server and nutcracker on the PATH. To install their packages would also start
# them as services. The first is only another name for a program of redis-tools.
provide_servers() {
    local tools
    tools=$(realpath -m "$build_dir/tools")
    mkdir -p "$tools/bin"
    PATH=$PATH:/usr/sbin:$tools/bin
    if ! command -v redis-server >/dev/null && command -v redis-check-rdb >/dev/null; then
        ln -sf "$(command -v redis-check-rdb)" "$tools/bin/redis-server"
    fi
    if ! command -v nutcracker >/dev/null && command -v apt-get >/dev/null; then
        say "Unpacking nutcracker in $tools"
        (cd "$tools" && apt-get download -qq -o APT::Sandbox::User=root nutcracker)
        dpkg-deb --fsys-tarfile "$tools"/nutcracker_*.deb |
            tar -x -C "$tools/bin" --strip-components 3 ./usr/sbin/nutcracker
    fi
}

# Sets `launcher`. The sanitizers of GCC 12 and Clang 14 cannot start under the wider address
# randomization of newer kernels.
choose_launcher() {
    launcher=()
    if setarch -R true 2>/dev/null; then
        # shellcheck disable=SC2034 # the scripts use it
        launcher=(setarch -R)
    fi
}

# configure FOLDER [CMAKE_OPTION...]. A folder that exists keeps its generator.
configure() {
    if command -v ninja >/dev/null; then
        local -x CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    fi
    cmake -S . -B "$@" --log-level=WARNING >/dev/null
}

# quietly COMMAND...: shows its output only if it fails, and then without lines of progress.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        sed '/^\[[ 0-9/%]*\] /d' <<<"$output" >&2
        return 1
    }
}

# build FOLDER [CMAKE_BUILD_OPTION...]
build() {
    quietly cmake --build "$@" --parallel "$jobs"
}
