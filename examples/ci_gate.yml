# A GitHub Actions workflow for a dbt repository. It fails a pull request that breaks something, and says what in one comment.
# docs/check.md lists the variables and the secret that it reads.
name: lineage gate
on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency: # so that an older run cannot write over a newer one's comment
  group: lineage-gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash # named, it runs with -e and pipefail

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      PROJECT: . # the folder of dbt_project.yml
      SERVER: ${{ vars.LINEAGE_GQL_URL }}
    steps:
      - uses: actions/checkout@v4 # the pull request, merged into its base
        with: {fetch-depth: 2, persist-credentials: false}
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}

      - name: install
        env:
          LINEAGE_GQL_SOURCE: ${{ vars.LINEAGE_GQL_SOURCE }}
        run: pip install "$LINEAGE_GQL_SOURCE" dbt-duckdb # or your warehouse's adapter

      - name: compile # give this step what your profiles.yml needs
        run: |
          compile() (
            cd "$1"
            dbt deps
            dbt compile
          )
          compile "$PROJECT"
          if [ -z "$SERVER" ]; then
            git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
            compile "$RUNNER_TEMP/base/$PROJECT"
          fi

      - name: check
        env:
          LINEAGE_GQL_KEY: ${{ secrets.LINEAGE_GQL_READER_KEY }}
        run: |
          against=(--base "$RUNNER_TEMP/base/$PROJECT")
          if [ -n "$SERVER" ]; then against=(--url "$SERVER"); fi
          lineage-gql check dbt "$PROJECT" "${against[@]}" --fail-on breaking --format markdown --max-length 65000 |
            tee "$RUNNER_TEMP/verdict.md" >> "$GITHUB_STEP_SUMMARY"

      - name: comment
        # Also after a failure. A fork's token cannot comment, so its verdict is in the run's summary alone.
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          MARKER: <!-- lineage gate -->
        run: |
          cd "$RUNNER_TEMP"
          if [ ! -s verdict.md ]; then
            run="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
            echo "### ❌ The lineage check did not finish: see [its log]($run)" > verdict.md
          fi
          { echo "$MARKER"; cat verdict.md; } > comment.md

          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id'
          id=$(gh api "$issues/$NUMBER/comments" --paginate --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api "$issues/comments/$id" --method PATCH --field body=@comment.md --silent
          else
            gh api "$issues/$NUMBER/comments" --method POST --field body=@comment.md --silent
          fi
