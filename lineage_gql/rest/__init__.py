"""Every HTTP route but GraphQL and the pages."""

from lineage_gql.rest import health

routes = [*health.routes]
