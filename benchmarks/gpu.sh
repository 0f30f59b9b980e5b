#!/bin/sh
# All that needs a GPU, in one go: benchmarks/gpu.sh DATA [BUDGET]
# It trains both bundled models and the paper's ResNet-50, each for at most BUDGET, then runs the
# GPU's tests and benchmarks. The same command again resumes it.
set -eu
data=$(realpath "${1:?give the folder of data sets that docs/accuracy.md describes}")
budget=${2:-10m}
cd "$(dirname "$0")/.."
market=$data/Market-1501-v15.09.15 out=runs/gpu
make install
PATH=$PWD/.venv/bin:$PATH

on_both_sets() {
    passerby "$@" "$market" "$data/cuhk03.csv" --validate "$data/cuhk01.csv" \
        --validate "$data/ward.csv" --device cuda --budget "$budget"
}

on_both_sets train --recipe generalise --epochs 200 --out $out/bundled
on_both_sets shrink $out/bundled --epochs 200 --out $out/fast
passerby train "$market" --recipe resnet50 --device cuda --budget "$budget" --out $out/resnet50

make test-gpu PASSERBY_MARKET1501="$market"

python -m benchmarks.colours "$market" "$data/market_attribute.mat" $out/colours.csv
for name in bundled fast resnet50; do
    passerby export $out/$name --out $out/$name-gpu.onnx
    .venv-gpu/bin/passerby calibrate $out/$name-gpu.onnx "$data/cuhk01.csv"
    .venv-gpu/bin/passerby learn-colours $out/$name-gpu.onnx $out/colours.csv
    .venv-gpu/bin/python -m benchmarks.market1501 "$market" --device cuda --model $out/$name-gpu.onnx
done
python -m benchmarks.sites "$data" bundled fast $out/bundled-gpu.onnx $out/fast-gpu.onnx
