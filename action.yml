name: Quietus
description: Stresses, audits or wraps a command, and uploads the explanation if it hangs.
inputs:
  command:
    description: The program and its arguments. Quotes group words, nothing is expanded, and paths take forward slashes.
    required: true
  mode:
    description: stress repeats it, audit lists what could hang, and run wraps it once.
    default: stress
  options:
    description: More options for quietus, such as "-n 1000 --amplify".
    default: ""
  quietus:
    description: The quietus command. Without it, the one on PATH is used, or one is built.
    default: ""
  artifact:
    description: The name of the upload. Each use in one workflow run needs its own.
    default: quietus-failures
runs:
  using: composite
  steps:
    - id: quietus
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action"'
      env:
        MODE: ${{ inputs.mode }}
        COMMAND: ${{ inputs.command }}
        OPTIONS: ${{ inputs.options }}
        QUIETUS: ${{ inputs.quietus }}
        RESULTS: ${{ runner.temp }}/${{ inputs.artifact }}
    - if: ${{ failure() && steps.quietus.outcome == 'failure' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/${{ inputs.artifact }}
