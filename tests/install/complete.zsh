# Usage: zsh -f complete.zsh FOLDER_OF_COMPLETIONS TYPED
# Types into a real zsh, presses Tab, and prints the line. Ctrl-T saves the line and exits.
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell "fpath=(${(q)1} \$fpath); autoload -U compinit; compinit -u -D; bindkey -e"
zpty -w shell 'save() { print -r -- $BUFFER >line; exit }; zle -N save; bindkey "^T" save'
zpty -w shell 'PS1=ready$((6 * 7))'
zpty -r shell seen '*ready42*'
zpty -n -w shell "$2"$'\t\C-t'
while zpty -r shell seen; do :; done
cat line && rm line
