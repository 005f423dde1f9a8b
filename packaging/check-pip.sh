#!/bin/sh
# check-pip.sh PYTHON HOME ARGUMENT...: runs `pip install ARGUMENT...` for a new environment in HOME, and then the
# package and the command that it installed. PYTHON must have pip and NumPy.
set -eu
usage='usage: check-pip.sh PYTHON HOME ARGUMENT...'
python=$(command -v "${1:?$usage}") home=$(realpath -m "${2:?$usage}")
shift 2
numpy_folder=$("$python" -c 'import numpy, pathlib; print(pathlib.Path(numpy.__file__).parents[1])')

"$python" -m venv --clear --without-pip "$home"
PATH=${PIP_PATH:-$PATH} "$python" -m pip --quiet --disable-pip-version-check --python "$home/bin/python" \
    install --no-cache-dir "$@"
"$(dirname "$0")/main-job.sh" "$home/bin/gcompact"
cd /
PYTHONPATH=$numpy_folder "$home/bin/python" - <<'END'
import importlib.util, sys
import gcompact, numpy

assert gcompact.__file__.startswith(sys.prefix)
assert gcompact.compact(numpy.arange(-3, 4), "> 0").tolist() == [1, 2, 3]
if importlib.util.find_spec("torch") and (torch := importlib.import_module("torch")).cuda.is_available():
    x = torch.randn(1 << 20, device="cuda")
    assert torch.equal(gcompact.compact(x, "> 0"), x[x > 0])
    assert torch.equal(gcompact.compact(x, "x * x > x"), x[x * x > x])
    print("the package agrees with PyTorch on the GPU")
END
echo "installed by pip from $*, the package and the command run"
