name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-22.04, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - if: runner.os == 'Linux' && matrix.python == '3.11'
        run: ./run check
      - if: runner.os != 'Windows'
        run: ./run test
      - if: runner.os == 'Windows'
        shell: cmd
        run: run.cmd test

  bundle:
    needs: test
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
          cache: pip
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os != 'Windows'
        run: ./run bundle
      - if: runner.os == 'Windows'
        shell: cmd
        run: run.cmd bundle
      - if: runner.os == 'Linux'
        name: Try the archive as another user
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb xdotool openbox
          sudo resources/packaging/check_archive.sh dist/chainwatch-*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: chainwatch-${{ runner.os }}
          path: dist/chainwatch-*
