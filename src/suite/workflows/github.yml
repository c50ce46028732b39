# Runs framelab's scenarios every night and on request. Made by `framelab ci init`; edit it freely.
#
# Repository variables:
#   FRAMELAB_SOURCE        framelab's git URL, from which the hosted lane builds FRAMELAB_COMMIT
#   FRAMELAB_DEVICE_LANES  opts self-hosted machines in, as a JSON list such as
#     [{"lane": "rtx4080", "runner": ["self-hosted", "rtx4080"], "capability": "gpu-nvidia", "device": "RTX 4080"}]
#     "capability" may have several names, with commas between. A lane may also have a "preset" and a "setup" command.
name: framelab

on:
  schedule:
    - cron: @CRON@
  workflow_dispatch:
    inputs:
      scenario:
        description: Only these scenarios (ids or globs, with commas between)
        required: false
        type: string
      lanes:
        description: Only these lanes (with commas between)
        required: false
        type: string
      repetitions:
        description: Runs of each scenario, in place of the manifest's
        required: false
        type: string

permissions:
  actions: read
  contents: read

concurrency:
  group: framelab-${{ github.ref }}

env:
  MANIFEST: @MANIFEST@
  BRANCH: @BRANCH@
  # The instrument must not change under the baseline. Move this on purpose, in a commit of its own.
  FRAMELAB_COMMIT: @COMMIT@
  DEFAULT_PRESET: @PRESET@
  HOSTED_CAPABILITY: @CAPABILITY@

jobs:
  lanes:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      lanes: ${{ steps.list.outputs.lanes }}
    steps:
      - name: List the hosted lane, and on the trusted branch the device lanes
        id: list
        env:
          DEVICE_LANES: ${{ vars.FRAMELAB_DEVICE_LANES }}
          ONLY: ${{ inputs.lanes }}
        run: |
          [ "$GITHUB_REF" = "refs/heads/$BRANCH" ] || DEVICE_LANES=
          lanes=$(jq -c --arg only "$ONLY" '
            ([{lane: "hosted", runner: "ubuntu-24.04", capability: env.HOSTED_CAPABILITY}] + .) as $all
            | [$only | splits(", *") | select(. != "")] as $wanted
            | ($wanted - [$all[].lane]) as $unknown
            | if $unknown != [] then error("This branch has no lane \($unknown[0])") else $all end
            | map(select($wanted == [] or IN(.lane; $wanted[])))' <<<"${DEVICE_LANES:-[]}")
          echo "lanes=$lanes" >>"$GITHUB_OUTPUT"

  suite:
    name: ${{ matrix.lane }}
    needs: lanes
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.lanes.outputs.lanes) }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 180
    env:
      LANE: ${{ matrix.lane }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          submodules: recursive

      # A device lane installs nothing: it has the framelab that its owner put there.
      - name: Restore framelab's build
        id: cache
        if: matrix.lane == 'hosted'
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/framelab
          key: framelab-ubuntu-24.04-${{ env.FRAMELAB_COMMIT }}

      - name: Install framelab
        if: matrix.lane == 'hosted'
        env:
          SOURCE: ${{ vars.FRAMELAB_SOURCE }}
        run: |
          mkdir -p "$RUNNER_TEMP/framelab" && cd "$RUNNER_TEMP/framelab"
          if [ ! -x build/framelab ]; then
            git init -q
            git fetch -q --depth 1 "${SOURCE:?Set the repository variable FRAMELAB_SOURCE}" "${FRAMELAB_COMMIT:?Set it in this file}"
            git checkout -q FETCH_HEAD
            scripts/build
          fi
          # shellcheck disable=SC1091,SC2154
          . scripts/packages.sh && need "${build_packages[@]}" cmake xvfb libgl1-mesa-dri mesa-vulkan-drivers
          echo "$PWD/build" >>"$GITHUB_PATH"

      - name: Keep framelab's build
        if: matrix.lane == 'hosted' && steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/framelab
          key: ${{ steps.cache.outputs.cache-primary-key }}

      - name: Set up the project
        env:
          SETUP: ${{ matrix.setup }}
        run: |
          # shellcheck disable=SC2016,SC2209
          [ "$LANE" != hosted ] || SETUP=@SETUP@
          eval "$SETUP"

      - name: Find this lane's previous report
        id: previous
        uses: actions/github-script@v7
        with:
          script: |
            const {data} = await github.rest.actions.listArtifactsForRepo(
              {...context.repo, name: `framelab-${process.env.LANE}`, per_page: 100});
            // A fork's pull request can upload an artifact of the same name.
            const trusted = data.artifacts.filter(({expired, workflow_run: run}) => !expired && run.id !== context.runId
              && run.head_branch === process.env.BRANCH && run.head_repository_id === run.repository_id);
            trusted.sort((a, b) => b.id - a.id);
            core.setOutput('run', trusted[0]?.workflow_run.id ?? '');

      - uses: actions/download-artifact@v4
        if: steps.previous.outputs.run != ''
        with:
          name: framelab-${{ matrix.lane }}
          path: ${{ runner.temp }}/baseline
          run-id: ${{ steps.previous.outputs.run }}
          github-token: ${{ github.token }}

      - name: Run the scenarios
        env:
          CAPABILITY: ${{ matrix.capability }}
          DEVICE: ${{ matrix.device }}
          PRESET: ${{ matrix.preset }}
          SCENARIO: ${{ inputs.scenario }}
          REPETITIONS: ${{ inputs.repetitions }}
        run: |
          # shellcheck disable=SC2016,SC2209
          build=@BUILD@
          options=(--manifest "$MANIFEST" --lane "$LANE" -o "$RUNNER_TEMP/result")
          [ -z "$build" ] || options+=(--build "$build")
          [ "$LANE" != hosted ] || options+=(--headless)
          [ -z "$CAPABILITY" ] || options+=(--capability "$CAPABILITY")
          [ -z "$DEVICE" ] || options+=(--device "$DEVICE")
          [ -z "$PRESET$DEFAULT_PRESET" ] || options+=(--preset "${PRESET:-$DEFAULT_PRESET}")
          [ -z "$SCENARIO" ] || options+=(--scenario "$SCENARIO")
          [ -z "$REPETITIONS" ] || options+=(--repetitions "$REPETITIONS")
          [ ! -f "$RUNNER_TEMP/baseline/report.json" ] || options+=(--baseline "$RUNNER_TEMP/baseline")
          framelab suite run "${options[@]}"

      - name: Add to the history, and write the job summary
        if: always()
        run: |
          cd "$RUNNER_TEMP"
          [ -d result ] || exit 0
          [ ! -f baseline/history.sqlite ] || cp baseline/history.sqlite result
          [ ! -f result/summary.md ] || head -c 900000 result/summary.md >>"$GITHUB_STEP_SUMMARY"
          framelab history add --db result/history.sqlite result/report.json
          { echo; framelab history show --db result/history.sqlite | head -n 300 | sed 's/^/    /'; } >>"$GITHUB_STEP_SUMMARY" || true

      # A run with fewer scenarios or other repetitions goes by another name, so that the next does not build on it.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: framelab-${{ matrix.lane }}${{ (inputs.scenario || inputs.repetitions) && '-partial' || '' }}
          path: |
            ${{ runner.temp }}/result
            !${{ runner.temp }}/result/runs
          overwrite: true
          retention-days: 90
