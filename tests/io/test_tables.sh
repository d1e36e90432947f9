#!/usr/bin/env bash
# What is promised of CSV and TSV. Usage: test_tables.sh PATH_TO_TAGKV [TEST...]
# The tests are found by name, so shellcheck cannot see that they are called.
# shellcheck disable=SC2317
# shellcheck source=tests/io/pairs.sh
source "$(dirname "$0")/pairs.sh"

# loads_like_clean TEXT [FILE]
loads_like_clean() {
    rm -f store
    printf %b "$1" >"${2-table.csv}"
    run 0 load store "${2-table.csv}" --key ID
    same_contents clean store
}

test_row_is_stored_with_each_cell_as_written() {
    cat >people.csv <<'END'
Id,Näme,note
007, Ann ,"a ""b"",
c"
1.50,'=1+1,5" nail
base64:YQ==,,\n
END
    run 0 load store people.csv --key id
    value_is 007 '{"Id":"007","Näme":" Ann ","note":"a \"b\",\nc"}'
    value_is 1.50 '{"Id":"1.50","Näme":"'\''=1+1","note":"5\" nail"}'
    value_is base64:YQ== '{"Id":"base64:YQ==","Näme":"","note":"\\n"}'
    run 0 load store people.csv --key ID --value NÄME
    value_is 007 ' Ann '
    value_is 1.50 "'=1+1"
}

test_files_as_people_save_them_load_like_clean_ones() {
    printf 'id,name\n1,"a, b"\n2,\n' >clean.csv
    run 0 load clean clean.csv --key id
    loads_like_clean 'id;name\n1;a, b\n2;\n'
    loads_like_clean 'id\tname\n1\ta, b\n2\t\n'
    loads_like_clean 'id\tname\n1\ta, b\n2\t\n' TABLE.TSV
    loads_like_clean '"id";"name"\n"1";"a, b"\n"2";""'
    loads_like_clean '\xef\xbb\xbf"id",name\r\n1,"a, b"\r\n2,\r\n'
    loads_like_clean 'id,name\r1,"a, b"\r2,\r'
    loads_like_clean '\xef\xbb\xbfsep=:\r\nid:name\r\n1:a, b\r\n2:\r\n'
    loads_like_clean '\n,\nid,name\n\n1,"a, b"\n , \n \n2,\n,\n'
    loads_like_clean ' id ,\xc2\xa0name\t\n1,"a, b"\n2,\n'
    loads_like_clean 'id,name,,\n1,"a, b",,,\n2,\n'
    loads_like_clean ',id,,name\n,1,,"a, b"\n,2,,\n'
    loads_like_clean 'ID\nid;name\n1;a, b\n2;\n'
    loads_like_clean 'People, all of them;\n;\nid;name\n1;a, b\n2;\n'
    said 'header is on line 3'
}

test_crlf_that_straddles_two_reads_is_one_line_end() {
    { printf 'id,v\r\n1,%0262135d\r\n' 0 && printf '2,b\r\n3\r\n'; } >table.csv
    run 2 load store table.csv --key id
    said 'line 4:'
}

test_what_is_ambiguous_is_refused_with_its_line() {
    rejects t.csv 'id,name\n1,"a\nb"\n2,Lee, Ann\n' 'line 4: has 3 cells' --key id
    rejects t.csv 'id,name,city\n1,Ann\n' "line 2: has 2 of the header's 3" --key id
    rejects t.csv 'id,name\n1,a\n ,b\n' "line 3: the key, in column 'id', is empty" --key id
    rejects t.csv 'id,name\n1,"a\n2,b\n' 'line 2: the quote that opens cell 2' --key id
    rejects t.csv 'id,name\n1,"a"b\n' 'line 2: text follows the closing quote' --key id
    rejects t.csv 'id,a,a\n1,2,3\n' "line 1: more than one column is called 'a'" --key id
    rejects t.csv 'Id,ID\n1,2\n' "more than one column is called 'id'" --key id
    rejects t.csv ',id\n0,1\n' "line 2: column 1 holds '0' but has no name" --key id
    rejects t.csv 'id,a\n1,2\nid,a\n' 'line 3: repeats the header' --key id
    rejects t.csv 'id,a;id\n' "the separator could be ',' or ';'" --key id
    rejects t.csv 'name,kind\nAnn,email\nBo,phone\n' 'line 1: this may be the header' --key email
    rejects t.csv '' 'has no header' --key id
    rejects t.csv "id\n$(printf %065536d 0)\n" 'line 2: the key has 65536 bytes' --key id
}

test_columns_that_are_not_used_may_be_unnamed_or_alike() {
    printf ',Id,ID,a,a\n0,1,2,3,4\n' >table.csv
    run 0 load store table.csv --key Id --value ID
    value_is 1 2
}

test_unknown_column_gets_the_list_of_columns() {
    local table='Title\nid;name;\e[2J\n1;2,5;3\n' columns="the columns are 'id', 'name', '\x1b[2J'"
    rejects t.csv "$table" "line 2: no column is called 'mail'; $columns" --key mail
    rejects t.csv "$table" "no column is called 'mail'; $columns" --key id --value mail
    rejects t.csv "$table" 'give --key COLUMN'
    rejects t.csv 'key,value,other\n1,2,3\n' 'give --key COLUMN'
    rejects t.csv "$table" '--value needs --key' --value id
    rejects t.csv "$table" '--format takes' --format xlsx
}

test_text_that_is_not_utf8_is_refused() {
    rejects t.csv 'id,city\n1,Oslo\n2,K\xf6ln\n' 'line 3: byte 4 (0xf6) is not UTF-8; save' --key id
    rejects t.csv '\xff\xfei\0d\0\r\0\n\0' 'line 1: byte 1 (0xff) is not UTF-8' --key id
    rejects t.csv 'i\0d\0\r\0\n\0' 'line 1: byte 2 is a NUL' --key id
}

test_doubtful_rows_are_loaded_with_a_note() {
    printf 'id, n\n1, 2\nTotal, 2\n' >table.csv
    run 0 load store table.csv --key id --value n
    said 'line 2: note: white space'
    said 'line 3: note: this looks like a row of totals'
    value_is Total ' 2'
}

test_repeats_are_counted_within_the_file() {
    { echo key,value && seq -f %.0f,old 3000; } >old.csv
    run 0 load store old.csv
    run 0 load store old.csv
    [[ ! -s err ]] || fail "keys that were only in the store count as repeats: $(<err)"
    { cat old.csv && printf '%s\n' 1,a new,a 1,b new,b 2,c; } >table.csv
    run 0 load store table.csv
    said '3 repeated keys; the last row wins, and 4 earlier rows were replaced'
    value_is 1 b
    value_is new b
}

test_late_fault_changes_nothing_and_leaves_no_bytes() {
    run 0 put store 1 kept
    { echo key,value && seq -f %.0f,SECRET 20000 && echo a,b,c; } >table.csv
    run 2 load store table.csv
    said 'line 20002:'
    value_is 1 kept
    has_keys 1
    erased SECRET
}

test_dump_loads_back_unchanged() {
    load_awkward_pairs
    run 0 put store '' ''
    for format in csv tsv; do
        "$tagkv" dump store --format "$format" >"dump.$format"
        run 0 load "$format" "dump.$format"
        same_contents store "$format"
        run 0 load "piped-$format" - --format "$format" --key KEY --value value <"dump.$format"
        same_contents store "piped-$format"
    done
}

test_dump_holds_no_formula_or_control_character() {
    load_awkward_pairs
    "$tagkv" dump store --format csv >dump.csv
    if grep -anP '(^|;)[" ]*[-=+@]|\e|\x00|\xc2\x9b' dump.csv; then
        fail "unsafe for a spreadsheet that splits at semicolons, or for a terminal"
    fi
    # Without the marks, the cells load as a spreadsheet would see them.
    for format in csv tsv; do
        "$tagkv" dump store --format "$format" | sed 1s/tagkv_escaped/marks/ >"seen.$format"
        run 0 load "$format" "seen.$format" --key key --value value
        contents "$format" >cells
        grep -qF '{"key":"'\''=1+1","value":"'\''=1+1"}' cells
        if grep -P '(^{"key|","value)":"( |\xc2\xa0)*([-=+@]|＝|\\[trn])' cells; then
            fail "a formula in $format"
        fi
    done
}

test_dump_survives_a_spreadsheet_that_moves_its_columns() {
    printf '%s\r\n' 'Tagkv_Escaped;value;note;key' "value;'=1;;'a" ";'b;;b" >table.csv
    run 0 load store table.csv --key key --value value
    value_is "'a" =1
    value_is b "'b"
    rejects t.csv 'key,value,tagkv_escaped\na,=1,value\n' 'line 2: the value is marked'
    rejects t.csv 'key,value,tagkv_escaped\na,b,c\n' 'line 2: tagkv_escaped must be'
}

run_tests "$@"
