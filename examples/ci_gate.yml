# A GitHub Actions workflow for a dbt repository: fail a pull request that deletes a model which something still reads.
name: lineage gate
on: pull_request

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      LINEAGE_GQL_URL: ${{ vars.LINEAGE_GQL_URL }}
      LINEAGE_GQL_KEY: ${{ secrets.LINEAGE_GQL_READER_KEY }}
      LINEAGE_GQL_SOURCE: ${{ vars.LINEAGE_GQL_SOURCE }} # the git+https:// URL that you install lineage-gql from
      BASE: ${{ github.event.pull_request.base.sha }}
      DBT_PROJECT: shop
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - name: install
        run: pip install "$LINEAGE_GQL_SOURCE"
      - name: gate
        shell: bash
        run: |
          models=()
          while IFS= read -r -d '' file; do
            models+=("model.$DBT_PROJECT.$(basename "$file" .sql)")
          done < <(git diff -z --name-only --diff-filter=D "$BASE"...HEAD -- 'models/*.sql')
          [ ${#models[@]} -gt 0 ] || exit 0
          lineage-gql impact "${models[@]}" --change DELETION --fail-on breaking --format markdown >> "$GITHUB_STEP_SUMMARY"
