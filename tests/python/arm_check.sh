#!/usr/bin/env bash
# Compiles the binding for Arm against PyTorch's aarch64 wheel, and requires the recorded digests of
# two scripts under qemu. tools/python_check runs it in an empty directory.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$PWD
prefix=$("$root/third_party/provision.sh" cpu)
bazel() { (cd "$root" && ./bazel "$@"); }
bazel build //python:package
cp -R "$root/python/verbatim_torch" .
install -m 644 "$root/bazel-bin/python/verbatim_torch/torch_version.txt" verbatim_torch

micromamba create --quiet --yes --root-prefix conda --prefix "$work/arm" --platform linux-aarch64 \
  --override-channels --channel conda-forge python=3.13 libstdcxx
python3 -m pip install --quiet --no-compile --target packages --only-binary :all: --python-version 3.13 \
  --platform=manylinux{2014,_2_{17,18,24,25,26,27,28}}_aarch64 \
  "torch==$(<verbatim_torch/torch_version.txt)" torchvision

# Of the locked environment, only libraries that are headers alone are used.
mkdir include objects verbatim_torch/bin
ln -s "$prefix"/include/{absl,boost,hwy,nlohmann} include
torch=$work/packages/torch
flags=(-std=c++20 -O1 -DNDEBUG -ffp-contract=off -fno-math-errno -fPIC -pthread -w -Wno-psabi -DHWY_COMPILE_ONLY_STATIC
  -I"$root" -I"$root/bazel-bin" -isystem "$work/include" -isystem "$torch/include"
  -isystem "$torch/include/torch/csrc/api/include")
bazel cquery --output=files 'labels(srcs, kind(cc_library, deps(//python:binding, 99)))' |
  sed -n "/\.cc\$/ { s|^bazel-out/[^/]*/bin|bazel-bin|; s|^|$root/|; p }" | sort -u >sources
# shellcheck disable=SC2016
xargs -a sources -d '\n' -P "$(nproc)" -I {} \
  sh -c 'aarch64-linux-gnu-g++ "$@" -c "$0" -o "objects/$(echo "$0" | tr / _).o"' {} "${flags[@]}"
aarch64-linux-gnu-g++ -shared -pthread -Wl,--version-script="$root/python/exports.map" objects/*.o \
  -L"$torch/lib" -ltorch_cpu -lc10 -o verbatim_torch/bin/libverbatim_torch.so

# qemu looks for each file here first. PyTorch crashes as it loads if it reads the host's cpuinfo.
mkdir -p system/proc
ln -s /usr/aarch64-linux-gnu/lib system
for ((i = 0; i < $(nproc --all); i++)); do
  printf '%s\n' "processor : $i" 'Features : fp asimd' 'CPU implementer : 0x41' 'CPU architecture: 8' \
    'CPU variant : 0x0' 'CPU part : 0xd08' 'CPU revision : 3' ''
done >system/proc/cpuinfo

# With the hash seed given, the launcher starts no further program, which qemu would not follow.
# A process with several threads cannot fork under qemu 7.
python=(env PYTHONHASHSEED=0 OMP_NUM_THREADS=1 PYTHONPATH="$work:$work/packages"
  qemu-aarch64 -cpu cortex-a72 -L "$work/system" arm/bin/python)
for script in small_gpt.py digits.py; do
  "${python[@]}" -m verbatim_torch "$root/tests/python/scripts/$script" "$script.pt"
done
"${python[@]}" -c 'import sys, torch, verbatim_torch
for script in sys.argv[1:]:
    print(script, verbatim_torch.digest(torch.load(script + ".pt")))' small_gpt.py digits.py | tee digests
if grep -vxFf "$root/tests/python/script_digests.txt" digests; then
  echo "arm_check: these digests are not those of x86" >&2
  exit 1
fi
