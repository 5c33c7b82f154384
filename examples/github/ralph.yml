# Builds each PRD that has stories left in a job of its own, and opens a pull request for each.
# Copy it to .github/workflows/. docs/parallel.md says what it needs.
name: Ralph

on: workflow_dispatch

permissions:
  contents: write
  pull-requests: write

env:
  RALPH_PACKAGE: ${{ vars.RALPH_PACKAGE }}

jobs:
  list:
    runs-on: ubuntu-latest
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
        run: |
          ralph list --json > "$RUNNER_TEMP/prds.json"
          prds=$(node -p 'JSON.stringify(require(process.argv[1]).prds.filter((prd) => prd.done < prd.stories && !prd.stateIn))' "$RUNNER_TEMP/prds.json")
          echo "prds=$prds" >> "$GITHUB_OUTPUT"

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
          # The agent gets no token that could push.
          persist-credentials: false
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
      - name: Show the report
        if: ${{ !cancelled() }}
        run: ralph report >> "$GITHUB_STEP_SUMMARY"
      - name: Open a pull request, if anything was committed
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ "$(git rev-parse HEAD)" != "$GITHUB_SHA" ]; then
            gh auth setup-git
            ralph pr
          fi
