# bash completion for gcompact. Where it offers nothing, bash falls back on file names.

_gcompact() {
    local current=$2 option=$3 words
    # bash splits --emit=in into three words, and --emit= into two.
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    COMPREPLY=()

    case $option in
    -t | --type)
        words=$(echo i8 u8 ci8 cu8 f8e4m3 f8e5m2 f8e4m3fnuz f8e5m2fnuz f8e8m0 {{i,u}{16,32,64},f16,bf16,f32,f64,c64,c128,ci16}{,be})
        ;;
    -f | --from) words='text raw npy npz safetensors ply pcd las wav' ;;
    --to) words='text raw npy npz safetensors ply pcd las wav' ;;
    -e | --emit) words='values index mask scan count summary' ;;
    -b | --backend) words='auto cpu gpu' ;;
    -k | --kernel) words='scalar avx2 avx512 neon blelloch fused' ;;
    -o | --output | --mask | --rejects) return ;;
    -[pmdjs] | --pred | --max-count | --skip-bytes | --skip-lines | --limit | --shard | --delimiter | \
        --select | --names | --member | --header-lines | --comment | --quote | --na | --threads | --chunk-size)
        compopt +o default
        return
        ;;
    *)
        [[ $current == -* ]] || return
        words='--pred --mask --invert --max-count --type --from --together --rows --skip-bytes --skip-lines --limit
            --member --decompress --shard --delimiter --decimal-comma --header --no-header --comment --na --output --to --emit
            --count --explain --rejects --backend --kernel --threads --chunk-size --stats --progress --no-progress
            --header-lines --keep-preamble --quote --quiet --select --with-name --names --info --bench --json
            --help --version'
        ;;
    esac
    compopt +o default
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _gcompact gcompact
