name: kernfit
description: Compares a CUDA build with a baseline, posts what changed, and fails if a kernel regressed
branding:
  icon: cpu
  color: green

inputs:
  baseline:
    description: The old build, or a report saved with `kernfit report --format json`
    required: true
  build:
    description: The new build, as a binary, archive, folder or log
    required: true
  options:
    description: More options for `kernfit diff`, such as `--gpu h100`, quoted as in a shell
    default: ""
  working-directory:
    description: Where the paths start, and where kernfit.toml is looked for
    default: .
  comment:
    description: Whether to comment on the pull request
    default: "true"
  fail:
    description: Whether a regression, or a kernel that cannot be compared, fails the step
    default: "true"
  name:
    description: Heads the comment. Jobs that compare different builds each need their own
    default: kernfit
  html:
    description: Also write the page to this file
    default: ""
  sarif:
    description: Also write SARIF to this file
    default: ""
  token:
    description: The workflow's token or an app's, with write access to pull requests
    default: ${{ github.token }}

outputs:
  regressed:
    description: '"true" or "false"'
    value: ${{ steps.diff.outputs.regressed }}

runs:
  using: composite
  steps:
    - id: install
      name: Look for kernfit
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install.sh" plan'
    - name: Restore kernfit
      if: steps.install.outputs.key
      id: cache
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.install.outputs.key }}
        path: ${{ steps.install.outputs.prefix }}
    - name: Build kernfit
      if: steps.install.outputs.key && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install.sh" build'
    # Saved now, because a job that finds a regression fails, and would save nothing at its end.
    - name: Save kernfit
      if: steps.install.outputs.key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.install.outputs.key }}
        path: ${{ steps.install.outputs.prefix }}
    - id: diff
      name: Compare and post
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/action/diff.sh"'
      env:
        BASELINE: ${{ inputs.baseline }}
        BUILD: ${{ inputs.build }}
        OPTIONS: ${{ inputs.options }}
        COMMENT: ${{ inputs.comment }}
        FAIL: ${{ inputs.fail }}
        NAME: ${{ inputs.name }}
        HTML: ${{ inputs.html }}
        SARIF: ${{ inputs.sarif }}
        TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
