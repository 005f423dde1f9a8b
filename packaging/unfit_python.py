"""Prints why this Python can't have the package, or nothing if it can."""

import sys
import sysconfig

if sys.hexversion < 0x030B0000:
    print("needs Python 3.11 or later")
elif sysconfig.get_config_var("Py_GIL_DISABLED"):
    print(
        "needs the stable ABI, which free-threaded Python lacks. Use an ordinary Python: each call releases the GIL. "
        "The command needs no Python; see 'make install'"
    )
