#!/usr/bin/env bash
# Installs NVIDIA's wheels into .tools for each tool that is not on PATH.
# With "older", also the ptxas of earlier toolkits, whose cubins the tests read.
# With "headers", only the headers that the probe is built with, if no toolkit has them.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools
PATH=$PATH:$tools/bin
mkdir -p "$tools/bin"

install_wheels() {
  local folder=$1
  shift
  scripts/pip.sh install -q --no-deps --upgrade --target "$tools/$folder" "$@"
}

# nvcc finds its parts by its own path, so a symbolic link would not do.
expose() {
  printf '#!/bin/sh\nexec "%s" "$@"\n' "$tools/$1/nvidia/cu13/bin/$2" >"$tools/bin/$2"
  chmod +x "$tools/bin/$2"
}

if [[ ${1:-} == headers ]]; then
  cmake -P cmake/CudaHeaders.cmake 2>/dev/null ||
    install_wheels headers nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88 nvidia-cuda-cupti==13.0.85
  exit 0
fi

if ! command -v nvcc >/dev/null; then
  install_wheels toolkit nvidia-cuda-nvcc==13.0.88 nvidia-cuda-crt==13.0.88 nvidia-nvvm==13.0.88 \
    nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85
  ln -sfn lib "$tools/toolkit/nvidia/cu13/lib64"
  for tool in nvcc ptxas nvlink; do expose toolkit "$tool"; done
fi
for tool in cuobjdump nvdisasm; do
  if ! command -v "$tool" >/dev/null; then
    install_wheels "$tool" "nvidia-cuda-$tool==13.2.86"
    ln -sf "$tools/$tool/nvidia/cu13/bin/$tool" "$tools/bin/$tool"
  fi
done

[[ ${1:-} == older ]] || exit 0
for release in 11.8.89 12.1.105 12.9.86; do
  name=ptxas-${release%.*}
  if [[ ! -x $tools/bin/$name ]]; then
    install_wheels "$name" "nvidia-cuda-nvcc-cu${release%%.*}==$release"
    ln -sf "$tools/$name/nvidia/cuda_nvcc/bin/ptxas" "$tools/bin/$name"
  fi
done
