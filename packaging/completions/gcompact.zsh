#compdef gcompact

local -a types=(i8 u8 ci8 cu8 f8e4m3 f8e5m2 f8e4m3fnuz f8e5m2fnuz f8e8m0 {{i,u}{16,32,64},f16,bf16,f32,f64,c64,c128,ci16}{,be})

_arguments -s -S \
    '*'{-p+,--pred=}'[keep elements for which a predicate holds]:predicate: ' \
    '--mask=[keep elements whose flag in a file is not zero]:mask:_files' \
    {-v,--invert}'[keep the others]' \
    {-m+,--max-count=}'[stop after this many kept elements]:count: ' \
    '*'{-t+,--type=}"[element type or record layout]:type:($types)" \
    {-f+,--from=}'[input format]:format:(text raw npy npz safetensors ply pcd las wav)' \
    '*--member=[read these arrays of an npz or safetensors file]:name or glob: ' \
    '--together[keep or drop row k of all the inputs at once]' \
    '--rows[each line, or row along the first axis, is an element]' \
    '--names=[name the columns, or the inputs of --together]:names: ' \
    '(-z --decompress)'{-z,--decompress}'[unpack even raw input]' \
    '--skip-bytes=[pass over the first bytes]:bytes: ' \
    '--skip-lines=[pass over the first lines]:lines: ' \
    '--limit=[read only the first elements]:count: ' \
    '--shard=[do one part of a file]:K/N: ' \
    {-d+,--delimiter=}'[field separator]:character: ' \
    '--decimal-comma[read 1,5 as one and a half]' \
    '(--no-header)--header[the first line is a header; for binary input, write one]' \
    '(--header)--no-header[the first line is data]' \
    '--header-lines=[how many lines the header takes]:lines: ' \
    '--keep-preamble[copy all that stands above the first row]' \
    '--quote=[the quote character]:character: ' \
    '--comment=[what starts a comment line]:character: ' \
    '*--na=[one more spelling of a missing value]:token: ' \
    {-o+,--output=}'[write to a file, whole or not at all]:output:_files' \
    '--to=[output format]:format:(text raw npy npz safetensors ply pcd las wav)' \
    '*'{-s+,--select=}'[write only these fields]:fields: ' \
    {-H,--with-name}'[start each line with the name of its array]' \
    {-e+,--emit=}'[what to write]:result:(values index mask scan count summary)' \
    {-c,--count}'[write how many are kept]' \
    '--explain[show each step of the algorithm]' \
    '--rejects=[write the elements not kept to a file]:rejects:_files' \
    {-b+,--backend=}'[where to run]:back end:(auto cpu gpu)' \
    {-k+,--kernel=}'[which kernel to run]:kernel:(scalar avx2 avx512 neon blelloch fused)' \
    {-j+,--threads=}'[how many threads to use]:threads: ' \
    '--chunk-size=[how much to read at a time]:bytes: ' \
    '--stats[report counts, the kernel and the rate]' \
    {-q,--quiet}'[give no warnings]' \
    '(--no-progress)--progress[always show a progress bar]' \
    '(--progress)--no-progress[never show a progress bar]' \
    '--info[describe each input]' \
    '--bench=-[check and time every kernel]::sizes in bytes: ' \
    '--json[give the description or the timings as JSON]' \
    '(- *)'{-h,--help}'[show the help]' \
    '(- *)'{-V,--version}'[show the version and the kernels built in]' \
    '*:input:_files'
