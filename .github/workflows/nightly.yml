# Runs the kernels under last night's plugin and today's, and fails on a regression.
# On a runner with an AMD GPU the figures are measured; elsewhere they are modelled.
name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      runner:
        description: The label of a runner that has Docker
        default: ubuntu-latest
      gpu:
        description: Pass the runner's AMD GPU into the container
        type: boolean
      image:
        description: A Debian image with LLVM 22 in its archive, and with ROCm for a GPU
        default: debian:12
      arch:
        description: The GPU to compile for
        default: gfx950
      baseline:
        description: The branch, tag or commit to compare with, instead of the last one of a day ago

permissions:
  contents: read

concurrency: nightly-${{ inputs.runner || 'ubuntu-latest' }}

jobs:
  compare:
    runs-on: ${{ inputs.runner || 'ubuntu-latest' }}
    container:
      image: ${{ inputs.image || 'debian:12' }}
      options: --init ${{ inputs.gpu && '--device /dev/kfd --device /dev/dri' || '' }}
    timeout-minutes: 120
    env:
      ARCH: ${{ inputs.arch || 'gfx950' }}
      BACKEND: ${{ inputs.gpu && 'hip' || 'model' }}
      BASELINE: ${{ inputs.baseline }}
      HISTORY: tune-${{ inputs.runner || 'ubuntu-latest' }}-${{ inputs.arch || 'gfx950' }}
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git zstd
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/cache/restore@v4
        with:
          path: coexec-tune.db
          key: ${{ env.HISTORY }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ${{ env.HISTORY }}-
      - name: Build both plugins
        run: |
          git config --global --add safe.directory '*'
          git rev-parse --quiet --verify "origin/$BASELINE" && BASELINE=origin/$BASELINE
          BASELINE=${BASELINE:-$(git rev-list -1 --before='1 day ago' HEAD)}
          git worktree add --detach build-baseline "${BASELINE:-HEAD}"
          build-baseline/tools/dev build
          tools/dev build
      - name: Run the kernels
        run: |
          set -- run hip-kernels --arch "$ARCH" --backend "$BACKEND" --match none --name "$GITHUB_RUN_NUMBER"
          build/bin/coexec-tune "$@" --toolchain baseline --plugin build-baseline/build/lib/libCoExec.so \
            --commit "$(git -C build-baseline rev-parse HEAD)"
          build/bin/coexec-tune "$@" --toolchain head --plugin build/lib/libCoExec.so
      - name: Compare
        run: build/bin/coexec-tune compare baseline head --html report.html
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: coexec-tune.db
          key: ${{ env.HISTORY }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: |
            report.html
            coexec-tune.db
