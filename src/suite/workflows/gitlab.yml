# Runs framelab's scenarios on a schedule and on request. Made by `framelab ci init`; edit it freely.
# Add the nightly run under Build > Pipeline schedules, with the pattern @CRON@.
#
# CI/CD variables:
#   FRAMELAB_SOURCE        framelab's git URL, from which the hosted lane builds FRAMELAB_COMMIT
#   FRAMELAB_DEVICE_LANES  "true" opts the device lanes below in

variables:
  FRAMELAB_SCENARIO: {value: '', description: 'Only these scenarios (ids or globs, with commas between)'}
  FRAMELAB_LANES: {value: '/./', description: 'Only the lanes that match this regular expression'}
  FRAMELAB_REPETITIONS: {value: '', description: "Runs of each scenario, in place of the manifest's"}

.framelab:
  stage: test
  timeout: 3h
  variables:
    MANIFEST: @MANIFEST@
    PRESET: @PRESET@
    GIT_SUBMODULE_STRATEGY: recursive
  # The lane's previous report and its history, also of a run that failed. Protected branches have caches of their own.
  cache: &framelab-baseline
    key: framelab-$LANE-$CI_COMMIT_REF_SLUG
    paths: [.framelab-baseline]
    when: always
  script:
    - eval "${SETUP:-}"
    - |
      build=@BUILD@
      options=(--manifest "$MANIFEST" --lane "$LANE" -o framelab-result)
      [ -z "$build" ] || options+=(--build "$build")
      [ "$LANE" != hosted ] || options+=(--headless)
      [ -z "${CAPABILITY:-}" ] || options+=(--capability "$CAPABILITY")
      [ -z "${DEVICE:-}" ] || options+=(--device "$DEVICE")
      [ -z "$PRESET" ] || options+=(--preset "$PRESET")
      [ -z "$FRAMELAB_SCENARIO" ] || options+=(--scenario "$FRAMELAB_SCENARIO")
      [ -z "$FRAMELAB_REPETITIONS" ] || options+=(--repetitions "$FRAMELAB_REPETITIONS")
      [ ! -f .framelab-baseline/report.json ] || options+=(--baseline .framelab-baseline)
      framelab suite run "${options[@]}"
  after_script:
    - |
      [ "$LANE" != hosted ] || export PATH="$PWD/.framelab-build/build:$PATH"
      [ ! -f framelab-result/summary.md ] || cat framelab-result/summary.md
      # The next run does not build on one with fewer scenarios or other repetitions.
      if [ -f framelab-result/report.json ] && [ -z "$FRAMELAB_SCENARIO$FRAMELAB_REPETITIONS" ]; then
        mkdir -p .framelab-baseline && rm -rf .framelab-baseline/screenshots
        cp framelab-result/report.json .framelab-baseline
        [ ! -d framelab-result/screenshots ] || cp -r framelab-result/screenshots .framelab-baseline
        framelab history add --db .framelab-baseline/history.sqlite framelab-result/report.json
        cp .framelab-baseline/history.sqlite framelab-result
        framelab history show --db .framelab-baseline/history.sqlite
      fi
  artifacts:
    when: always
    name: framelab-$LANE
    paths: [framelab-result]
    exclude: [framelab-result/runs/**/*]
    reports:
      junit: framelab-result/junit.xml
    expire_in: 90 days

framelab-hosted:
  extends: .framelab
  image: debian:12
  variables:
    LANE: hosted
    CAPABILITY: @CAPABILITY@
    # The instrument must not change under the baseline. Move this on purpose, in a commit of its own.
    FRAMELAB_COMMIT: @COMMIT@
  cache:
    - *framelab-baseline
    - {key: framelab-debian-12-$FRAMELAB_COMMIT, paths: [.framelab-build], when: always}
  before_script:
    - command -v git || { apt-get update && apt-get install -y git ca-certificates; }
    - |
      mkdir -p .framelab-build && cd .framelab-build
      if [ ! -x build/framelab ]; then
        git init -q
        git fetch -q --depth 1 "${FRAMELAB_SOURCE:?Set the CI/CD variable FRAMELAB_SOURCE}" "${FRAMELAB_COMMIT:?Set it in this file}"
        git checkout -q FETCH_HEAD
        scripts/build
      fi
      . scripts/packages.sh && need "${build_packages[@]}" cmake xvfb libgl1-mesa-dri mesa-vulkan-drivers
      export PATH="$PWD/build:$PATH"
      cd ..
    - |
      SETUP=@SETUP@
  rules:
    - if: ($CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web") && $LANE =~ $FRAMELAB_LANES

# A device lane installs nothing: it has the framelab that its owner put there.
framelab-device:
  extends: .framelab
  tags: [framelab, $LANE]
  resource_group: framelab-$LANE
  inherit: {default: false}
  parallel:
    matrix:
      # One for each machine, whose runner has the tags "framelab" and its lane. It may have a PRESET and a SETUP command.
      - {LANE: device-1, CAPABILITY: gpu-desktop, DEVICE: The name of its GPU}
  variables:
    BRANCH: @BRANCH@
  rules:
    - if: >-
        $FRAMELAB_DEVICE_LANES == "true" && $CI_COMMIT_BRANCH == $BRANCH && $LANE =~ $FRAMELAB_LANES &&
        ($CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web")
