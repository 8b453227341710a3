# A GitHub Actions workflow for a dbt repository. It fails a pull request that breaks something, and says what in one comment.
# docs/check.md says how to set it up, and how a pull request's description accepts a break that is meant.
name: lineage gate
on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # an edit to the description may give or take back an acceptance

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
      # Put your own here. It cannot be a variable of the repository, since a fork's run gets none.
      LINEAGE_GQL_SOURCE: git+https://git.example.com/lineage-gql.git
      # The runs of forks and of Dependabot get no secrets, and cannot comment.
      TRUSTED: ${{ github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
      SERVER: ${{ vars.LINEAGE_GQL_URL }}
    steps:
      - uses: actions/checkout@v4 # the pull request, merged into its base
        with: {fetch-depth: 2, persist-credentials: false}
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}

      - name: install
        run: pip install "$LINEAGE_GQL_SOURCE" dbt-duckdb # or your warehouse's adapter

      - name: compile # give this step what your profiles.yml needs
        run: |
          compile() (
            cd "$1"
            dbt deps
            dbt compile
          )
          compile "$PROJECT"
          if [ -z "$SERVER" ] || [ "$TRUSTED" != true ]; then
            git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
            compile "$RUNNER_TEMP/base/$PROJECT"
          fi

      - name: read acceptances # lines such as `lineage-accept: orders.status because the report is retired`
        shell: python # anybody can write a description, so it is only ever data
        run: |
          import json, os, pathlib, re

          event = json.loads(pathlib.Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
          description = event["pull_request"]["body"] or ""
          # What a reviewer does not see accepts nothing: a comment, a folded part, the inside of a tag.
          hidden = r"<!--.*?(-->|\Z)|<details\b.*?(</details>|\Z)|<[a-z][^<>]*>"
          options = []
          for line in re.split(r"[\r\n]", re.sub(hidden, "", description, flags=re.I | re.S)):
              if found := re.match(r"[\s*+-]*lineage-accept:(.*)", line, flags=re.I):
                  name, _, reason = " ".join(found[1].split()).partition(" because ")
                  if name.isprintable() and re.search(r"\w", reason):
                      options.append(f"--accept={name}\n")
                  else:
                      print("::warning::A line was passed over. Write `lineage-accept: NAME because REASON`.")
          pathlib.Path(os.environ["RUNNER_TEMP"], "accepted").write_text("".join(options), encoding="utf-8")

      - name: check
        env:
          LINEAGE_GQL_KEY: ${{ secrets.LINEAGE_GQL_READER_KEY }}
        run: |
          against=(--base "$RUNNER_TEMP/base/$PROJECT")
          if [ "$TRUSTED" != true ]; then
            echo "_This run cannot ask a lineage server, so it judges the dbt project alone._" >> "$GITHUB_STEP_SUMMARY"
          elif [ -n "$SERVER" ]; then
            against=(--url "$SERVER")
          fi
          mapfile -t accepted < "$RUNNER_TEMP/accepted"
          lineage-gql check dbt "$PROJECT" "${against[@]}" "${accepted[@]}" \
            --fail-on breaking --format markdown --max-length 65000 |
            tee "$RUNNER_TEMP/verdict.md" >> "$GITHUB_STEP_SUMMARY"

      - name: comment
        # Also after a failure. A run that cannot comment has its verdict in its summary alone.
        if: ${{ !cancelled() && env.TRUSTED == 'true' }}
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
