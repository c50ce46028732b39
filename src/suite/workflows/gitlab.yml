# Runs framelab's scenarios on a schedule and on request. Made by `framelab ci init`; edit it freely.
# Add the nightly run under Build > Pipeline schedules, with the pattern @CRON@.
#
# CI/CD variables:
#   FRAMELAB_SOURCE        framelab's git URL, for runners that do not have it installed
#   FRAMELAB_DEVICE_LANES  "true" opts the device lanes below in

.framelab:
  stage: test
  timeout: 3h
  variables:
    MANIFEST: @MANIFEST@
  # The lane's previous report, also of a run that failed. Protected branches have caches of their own.
  cache:
    key: framelab-$LANE-$CI_COMMIT_REF_SLUG
    paths: [.framelab-baseline]
    when: always
  before_script:
    - |
      if ! command -v framelab; then
        apt-get update && apt-get install -y git cmake xvfb libgl1-mesa-dri mesa-vulkan-drivers
        git clone --depth 1 "${FRAMELAB_SOURCE:?Set the CI/CD variable FRAMELAB_SOURCE}" /opt/framelab
        /opt/framelab/scripts/build
        export PATH="/opt/framelab/build:$PATH"
      fi
  script:
    - |
      options=(--manifest "$MANIFEST" --lane "$LANE" -o framelab-result@OPTIONS@)
      [ "$LANE" != hosted ] || options+=(--headless)
      [ -z "${CAPABILITY:-}" ] || options+=(--capability "$CAPABILITY")
      [ -z "${DEVICE:-}" ] || options+=(--device "$DEVICE")
      [ ! -f .framelab-baseline/report.json ] || options+=(--baseline .framelab-baseline)
      framelab suite run "${options[@]}"
  after_script:
    - |
      if [ -f framelab-result/report.json ]; then
        cat framelab-result/summary.md
        rm -rf .framelab-baseline && mkdir .framelab-baseline && cp framelab-result/report.json .framelab-baseline
        [ ! -d framelab-result/screenshots ] || cp -r framelab-result/screenshots .framelab-baseline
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
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

framelab-device:
  extends: .framelab
  tags: [framelab, $LANE]
  resource_group: framelab-$LANE
  parallel:
    matrix:
      # One for each machine, whose runner has the tags "framelab" and its lane.
      - {LANE: device-1, CAPABILITY: gpu-desktop, DEVICE: The name of its GPU}
  variables:
    BRANCH: @BRANCH@
  rules:
    - if: >-
        $FRAMELAB_DEVICE_LANES == "true" && $CI_COMMIT_BRANCH == $BRANCH &&
        ($CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web")
