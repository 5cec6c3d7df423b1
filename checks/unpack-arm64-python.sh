#!/usr/bin/env bash
# Unpacks conda-forge's Arm64 Python of version $2 into directory $1, with a `python` wrapper
# that runs it under QEMU.
set -euo pipefail
root=$(realpath -m "$1")

CONDA_OVERRIDE_GLIBC=2.36 micromamba create --quiet --yes --no-pyc --prefix "$root" \
    --channel conda-forge --platform linux-aarch64 "python=$2" libstdcxx

# -0 makes this script sys.executable, so that child processes are emulated too.
# Bytecode is always cached, as compiling it is slow under emulation.
cat > "$root/python" <<END
#!/bin/sh
unset PYTHONDONTWRITEBYTECODE
exec qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu -0 "\$0" "$root/bin/python3" "\$@"
END
chmod +x "$root/python"
