# Builds each PRD that has stories left in a job of its own, and opens a pull request for each.
# Putting the label "ralph" on an issue does the same for that issue alone.
# GitHub starts no workflow for a pull request that a workflow has opened. Close and reopen it to start your CI.
# Copy it to .github/workflows/. docs/pull-requests.md says what it needs.
name: Ralph

on:
  workflow_dispatch:
  issues:
    types: [labeled]

permissions:
  contents: read

env:
  RALPH_PACKAGE: ${{ vars.RALPH_PACKAGE }}

jobs:
  # No agent runs here, so this job may have the token to read an issue.
  list:
    if: github.event_name != 'issues' || github.event.label.name == 'ralph'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      issues: read
    outputs:
      prds: ${{ steps.list.outputs.prds }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Ralph
        run: npm install --global "$RALPH_PACKAGE"
      - name: List the PRDs that have stories left
        id: list
        env:
          ISSUE: ${{ github.event.issue.number }}
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ -n "$ISSUE" ]; then
            prd="tasks/prd-issue-$ISSUE.md"
            mkdir -p tasks
            printf '# Issue %s\n' "$ISSUE" > "$prd"
            ralph import github "$ISSUE" --prd "$prd"
            # An issue that is blocked, or is in a PRD already, has not been added.
            grep -q "GH-$ISSUE" "$prd" || { echo 'prds=[]' >> "$GITHUB_OUTPUT"; exit; }
            echo "prds=[{\"path\":\"$prd\"}]" >> "$GITHUB_OUTPUT"
            exit
          fi
          ralph list --json > "$RUNNER_TEMP/prds.json"
          prds=$(node -p 'JSON.stringify(require(process.argv[1]).prds.filter((prd) => prd.done < prd.stories && !prd.stateIn))' "$RUNNER_TEMP/prds.json")
          echo "prds=$prds" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        if: github.event_name == 'issues'
        with:
          name: issue
          path: tasks/prd-issue-${{ github.event.issue.number }}.md

  build:
    needs: list
    if: needs.list.outputs.prds != '[]'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        prd: ${{ fromJSON(needs.list.outputs.prds) }}
    env:
      PRD: ${{ matrix.prd.path }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        if: github.event_name == 'issues'
        with:
          name: issue
          path: tasks
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Ralph, an agent and the project's packages
        run: |
          npm install --global "$RALPH_PACKAGE" @anthropic-ai/claude-code
          npm ci
      - name: Build the stories
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          # A PRD that names a branch gets that one instead.
          git switch --create "ralph/$GITHUB_RUN_ID-$(printf %s "$PRD" | tr -c 'A-Za-z0-9' -)"
          ralph run "$PRD" --yes --max-minutes 300
      - name: Pack the work and the report
        if: ${{ !cancelled() }}
        run: |
          mkdir "$RUNNER_TEMP/work"
          ralph report >> "$GITHUB_STEP_SUMMARY"
          if [ "$(git rev-parse HEAD)" != "$GITHUB_SHA" ]; then
            ralph pr "$PRD" --dry-run > "$RUNNER_TEMP/work/description.md"
            git branch --show-current > "$RUNNER_TEMP/work/branch"
            git bundle create "$RUNNER_TEMP/work/commits.bundle" "$GITHUB_SHA..HEAD"
          fi
      # If the push fails, "git pull commits.bundle" brings the work back.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: work-${{ strategy.job-index }}
          path: ${{ runner.temp }}/work

  # Only this job may push. It has a fresh checkout, so no hook or program that an agent wrote runs with its token.
  publish:
    needs: [list, build]
    if: ${{ !cancelled() && needs.list.result == 'success' && needs.list.outputs.prds != '[]' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        prd: ${{ fromJSON(needs.list.outputs.prds) }}
    env:
      PRD: ${{ matrix.prd.path }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: work-${{ strategy.job-index }}
          path: ${{ runner.temp }}/work
      - name: Open a pull request, if anything was committed
        run: |
          work="$RUNNER_TEMP/work"
          [ -f "$work/branch" ] || exit 0
          branch=$(cat "$work/branch")
          # The name comes from the agent's job, so it may only make a new branch.
          git fetch "$work/commits.bundle" HEAD
          git push --no-verify --force-with-lease="refs/heads/$branch:" origin "FETCH_HEAD:refs/heads/$branch"
          gh pr create --head="$branch" --base="$GITHUB_REF_NAME" --title="Ralph: $PRD" --body-file - < "$work/description.md"
