# Runs framelab's scenarios every night and on request. Made by `framelab ci init`; edit it freely.
#
# Repository variables:
#   FRAMELAB_SOURCE        framelab's git URL, for runners that do not have it installed
#   FRAMELAB_DEVICE_LANES  opts self-hosted machines in, as a JSON list such as
#     [{"lane": "rtx4080", "runner": ["self-hosted", "rtx4080"], "capability": "gpu-nvidia", "device": "RTX 4080"}]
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

permissions:
  actions: read
  contents: read

concurrency:
  group: framelab-${{ github.ref }}

env:
  MANIFEST: @MANIFEST@
  BRANCH: @BRANCH@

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
        run: |
          [ "$GITHUB_REF" = "refs/heads/$BRANCH" ] || DEVICE_LANES=
          lanes=$(jq -c '[{lane: "hosted", runner: "ubuntu-24.04"}] + .' <<<"${DEVICE_LANES:-[]}")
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

      - name: Install framelab where it is missing
        env:
          SOURCE: ${{ vars.FRAMELAB_SOURCE }}
        run: |
          command -v framelab && exit
          git clone --depth 1 "${SOURCE:?Set the repository variable FRAMELAB_SOURCE}" "$RUNNER_TEMP/framelab"
          "$RUNNER_TEMP/framelab/scripts/build"
          sudo apt-get install -y cmake xvfb libgl1-mesa-dri mesa-vulkan-drivers
          echo "$RUNNER_TEMP/framelab/build" >>"$GITHUB_PATH"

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
        continue-on-error: true
        with:
          name: framelab-${{ matrix.lane }}
          path: ${{ runner.temp }}/baseline
          run-id: ${{ steps.previous.outputs.run }}
          github-token: ${{ github.token }}

      - name: Run the scenarios
        env:
          CAPABILITY: ${{ matrix.capability }}
          DEVICE: ${{ matrix.device }}
          SCENARIO: ${{ inputs.scenario }}
        run: |
          options=(--manifest "$MANIFEST" --lane "$LANE" -o "$RUNNER_TEMP/result"@OPTIONS@)
          [ "$LANE" != hosted ] || options+=(--headless)
          [ -z "$CAPABILITY" ] || options+=(--capability "$CAPABILITY")
          [ -z "$DEVICE" ] || options+=(--device "$DEVICE")
          [ -z "$SCENARIO" ] || options+=(--scenario "$SCENARIO")
          [ ! -f "$RUNNER_TEMP/baseline/report.json" ] || options+=(--baseline "$RUNNER_TEMP/baseline")
          framelab suite run "${options[@]}"

      - name: Write the job summary
        if: always()
        run: |
          [ ! -f "$RUNNER_TEMP/result/summary.md" ] || head -c 1000000 "$RUNNER_TEMP/result/summary.md" >>"$GITHUB_STEP_SUMMARY"

      # A run of a few scenarios goes by another name, so that it is not the next baseline.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: framelab-${{ matrix.lane }}${{ inputs.scenario && '-partial' || '' }}
          path: |
            ${{ runner.temp }}/result
            !${{ runner.temp }}/result/runs
          overwrite: true
          retention-days: 90
