SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE EXTENSION IF NOT EXISTS pg_trgm WITH SCHEMA public;
CREATE FUNCTION public.edge_columns_delete() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN DELETE FROM column_links WHERE source_id = old.source_id AND destination_id = old.destination_id AND edge_type = old.edge_type AND producer_id = old.producer_id AND output_id = 0 AND name IN (SELECT left(lower((one.value ->> 0) COLLATE "C"), 200) FROM json_array_elements(CAST(old.mappings AS json)) WITH ORDINALITY AS one (value, place) WHERE old.mappings !~ '[^ -~]' AND strpos(old.mappings, chr(92)) = 0 UNION ALL SELECT ''); RETURN NULL; END $$;
CREATE FUNCTION public.edge_columns_insert() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO column_links (source_id, destination_id, edge_type, producer_id, output_id, name, place, mapping) SELECT new.source_id, new.destination_id, new.edge_type, new.producer_id, 0, '', -1, ''  WHERE length(new.mappings) >= 4000 AND new.mappings !~ '[^ -~]' AND strpos(new.mappings, chr(92)) = 0;INSERT INTO column_links (source_id, destination_id, edge_type, producer_id, output_id, name, place, mapping) SELECT new.source_id, new.destination_id, new.edge_type, new.producer_id, 0, left(lower((one.value ->> 0) COLLATE "C"), 200), one.place - 1, CAST(one.value AS text) FROM json_array_elements(CAST(new.mappings AS json)) WITH ORDINALITY AS one (value, place) WHERE length(new.mappings) >= 4000 AND new.mappings !~ '[^ -~]' AND strpos(new.mappings, chr(92)) = 0; RETURN NULL; END $$;
CREATE FUNCTION public.edge_columns_update() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN DELETE FROM column_links WHERE source_id = old.source_id AND destination_id = old.destination_id AND edge_type = old.edge_type AND producer_id = old.producer_id AND output_id = 0 AND name IN (SELECT left(lower((one.value ->> 0) COLLATE "C"), 200) FROM json_array_elements(CAST(old.mappings AS json)) WITH ORDINALITY AS one (value, place) WHERE old.mappings !~ '[^ -~]' AND strpos(old.mappings, chr(92)) = 0 UNION ALL SELECT '');INSERT INTO column_links (source_id, destination_id, edge_type, producer_id, output_id, name, place, mapping) SELECT new.source_id, new.destination_id, new.edge_type, new.producer_id, 0, '', -1, ''  WHERE length(new.mappings) >= 4000 AND new.mappings !~ '[^ -~]' AND strpos(new.mappings, chr(92)) = 0;INSERT INTO column_links (source_id, destination_id, edge_type, producer_id, output_id, name, place, mapping) SELECT new.source_id, new.destination_id, new.edge_type, new.producer_id, 0, left(lower((one.value ->> 0) COLLATE "C"), 200), one.place - 1, CAST(one.value AS text) FROM json_array_elements(CAST(new.mappings AS json)) WITH ORDINALITY AS one (value, place) WHERE length(new.mappings) >= 4000 AND new.mappings !~ '[^ -~]' AND strpos(new.mappings, chr(92)) = 0; RETURN NULL; END $$;
CREATE FUNCTION public.output_columns_delete() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN DELETE FROM column_links WHERE source_id = old.source_id AND destination_id = old.job_id AND edge_type = 2 AND producer_id = old.producer_id AND output_id = old.output_id AND name IN (SELECT left(lower((one.value ->> 0) COLLATE "C"), 200) FROM json_array_elements(CAST(old.mappings AS json)) WITH ORDINALITY AS one (value, place) WHERE old.mappings !~ '[^ -~]' AND strpos(old.mappings, chr(92)) = 0 UNION ALL SELECT ''); RETURN NULL; END $$;
CREATE FUNCTION public.output_columns_insert() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO column_links (source_id, destination_id, edge_type, producer_id, output_id, name, place, mapping) SELECT new.source_id, new.job_id, 2, new.producer_id, new.output_id, '', -1, ''  WHERE length(new.mappings) >= 4000 AND new.mappings !~ '[^ -~]' AND strpos(new.mappings, chr(92)) = 0;INSERT INTO column_links (source_id, destination_id, edge_type, producer_id, output_id, name, place, mapping) SELECT new.source_id, new.job_id, 2, new.producer_id, new.output_id, left(lower((one.value ->> 0) COLLATE "C"), 200), one.place - 1, CAST(one.value AS text) FROM json_array_elements(CAST(new.mappings AS json)) WITH ORDINALITY AS one (value, place) WHERE length(new.mappings) >= 4000 AND new.mappings !~ '[^ -~]' AND strpos(new.mappings, chr(92)) = 0; RETURN NULL; END $$;
CREATE FUNCTION public.output_columns_update() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN DELETE FROM column_links WHERE source_id = old.source_id AND destination_id = old.job_id AND edge_type = 2 AND producer_id = old.producer_id AND output_id = old.output_id AND name IN (SELECT left(lower((one.value ->> 0) COLLATE "C"), 200) FROM json_array_elements(CAST(old.mappings AS json)) WITH ORDINALITY AS one (value, place) WHERE old.mappings !~ '[^ -~]' AND strpos(old.mappings, chr(92)) = 0 UNION ALL SELECT '');INSERT INTO column_links (source_id, destination_id, edge_type, producer_id, output_id, name, place, mapping) SELECT new.source_id, new.job_id, 2, new.producer_id, new.output_id, '', -1, ''  WHERE length(new.mappings) >= 4000 AND new.mappings !~ '[^ -~]' AND strpos(new.mappings, chr(92)) = 0;INSERT INTO column_links (source_id, destination_id, edge_type, producer_id, output_id, name, place, mapping) SELECT new.source_id, new.job_id, 2, new.producer_id, new.output_id, left(lower((one.value ->> 0) COLLATE "C"), 200), one.place - 1, CAST(one.value AS text) FROM json_array_elements(CAST(new.mappings AS json)) WITH ORDINALITY AS one (value, place) WHERE length(new.mappings) >= 4000 AND new.mappings !~ '[^ -~]' AND strpos(new.mappings, chr(92)) = 0; RETURN NULL; END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.accounts (
    id bigint NOT NULL,
    uuid text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    pinned smallint NOT NULL,
    history_begins bigint
);
CREATE SEQUENCE public.accounts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.accounts_id_seq OWNED BY public.accounts.id;
CREATE TABLE public.api_keys (
    id text NOT NULL COLLATE pg_catalog."C",
    account_id bigint NOT NULL,
    secret_hash text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    resource_ids text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    description text COLLATE pg_catalog."C",
    revoked_at bigint,
    expire_at bigint,
    subject text COLLATE pg_catalog."C",
    person text COLLATE pg_catalog."C"
);
CREATE TABLE public.checks (
    id text NOT NULL COLLATE pg_catalog."C",
    account_id bigint NOT NULL,
    created_at bigint NOT NULL,
    author text COLLATE pg_catalog."C",
    size bigint NOT NULL,
    answer bytea NOT NULL
);
CREATE TABLE public.column_links (
    source_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    destination_id bigint NOT NULL,
    edge_type smallint NOT NULL,
    producer_id bigint NOT NULL,
    output_id bigint NOT NULL,
    place bigint NOT NULL,
    mapping text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.commits (
    account_id bigint NOT NULL,
    number bigint NOT NULL,
    committed_at bigint NOT NULL,
    key_id text COLLATE pg_catalog."C",
    label text COLLATE pg_catalog."C",
    nodes text NOT NULL COLLATE pg_catalog."C",
    author text COLLATE pg_catalog."C"
);
CREATE TABLE public.counted_queries (
    resource_id bigint NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C",
    account_id bigint NOT NULL,
    recorded_at bigint NOT NULL,
    calls bigint NOT NULL
);
CREATE TABLE public.downloads (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    account_id bigint NOT NULL,
    expire_at bigint NOT NULL,
    secret text NOT NULL COLLATE pg_catalog."C",
    body bytea NOT NULL
);
CREATE TABLE public.edge_columns (
    source_id bigint NOT NULL,
    destination_id bigint NOT NULL,
    edge_type smallint NOT NULL,
    producer_id bigint NOT NULL,
    mappings text NOT NULL COLLATE pg_catalog."C",
    since bigint DEFAULT '0'::bigint NOT NULL
);
CREATE TABLE public.edges (
    source_id bigint NOT NULL,
    destination_id bigint NOT NULL,
    edge_type smallint NOT NULL,
    producer_id bigint NOT NULL,
    expire_at bigint NOT NULL,
    basis smallint NOT NULL,
    first_seen bigint NOT NULL,
    last_seen bigint NOT NULL,
    is_custom smallint NOT NULL,
    lineage_type smallint NOT NULL,
    origin smallint NOT NULL,
    confidence double precision NOT NULL,
    completeness smallint NOT NULL,
    since bigint DEFAULT '0'::bigint NOT NULL
);
CREATE TABLE public.lineage_gql_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.node_claims (
    node_id bigint NOT NULL,
    producer_id bigint NOT NULL,
    expire_at bigint NOT NULL,
    basis smallint NOT NULL,
    first_seen bigint NOT NULL,
    last_seen bigint NOT NULL,
    is_custom smallint NOT NULL,
    since bigint DEFAULT '0'::bigint NOT NULL
);
CREATE TABLE public.node_facts (
    node_id bigint NOT NULL,
    kind smallint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    producer_id bigint NOT NULL,
    revision bigint NOT NULL,
    source text COLLATE pg_catalog."C",
    value text COLLATE pg_catalog."C",
    since bigint DEFAULT '0'::bigint NOT NULL
);
CREATE TABLE public.nodes (
    id bigint NOT NULL,
    expire_at bigint NOT NULL,
    account_id bigint NOT NULL,
    resource_id bigint NOT NULL,
    object_type text NOT NULL COLLATE pg_catalog."C",
    merged_into bigint,
    table_type text COLLATE pg_catalog."C",
    name text COLLATE pg_catalog."C",
    name_key text COLLATE pg_catalog."C",
    object_id text NOT NULL COLLATE pg_catalog."C",
    uuid text NOT NULL COLLATE pg_catalog."C",
    id_key text NOT NULL COLLATE pg_catalog."C",
    search_text text NOT NULL COLLATE pg_catalog."C",
    since bigint DEFAULT '0'::bigint NOT NULL
);
CREATE SEQUENCE public.nodes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.nodes_id_seq OWNED BY public.nodes.id;
CREATE TABLE public.outbox (
    id text NOT NULL COLLATE pg_catalog."C",
    account_id bigint NOT NULL,
    subscription text COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    due_at bigint NOT NULL,
    attempts bigint NOT NULL
);
CREATE TABLE public.output_columns (
    source_id bigint NOT NULL,
    job_id bigint NOT NULL,
    producer_id bigint NOT NULL,
    output_id bigint NOT NULL,
    mappings text NOT NULL COLLATE pg_catalog."C",
    since bigint DEFAULT '0'::bigint NOT NULL
);
CREATE TABLE public.past_edge_columns (
    source_id bigint NOT NULL,
    destination_id bigint NOT NULL,
    edge_type smallint NOT NULL,
    producer_id bigint NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL,
    account_id bigint NOT NULL,
    mappings text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.past_edges (
    source_id bigint NOT NULL,
    destination_id bigint NOT NULL,
    edge_type smallint NOT NULL,
    producer_id bigint NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL,
    account_id bigint NOT NULL,
    expire_at bigint NOT NULL,
    basis smallint NOT NULL,
    first_seen bigint NOT NULL,
    last_seen bigint NOT NULL,
    is_custom smallint NOT NULL,
    lineage_type smallint NOT NULL,
    origin smallint NOT NULL,
    confidence double precision NOT NULL,
    completeness smallint NOT NULL
);
CREATE TABLE public.past_node_claims (
    node_id bigint NOT NULL,
    producer_id bigint NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL,
    account_id bigint NOT NULL,
    expire_at bigint NOT NULL,
    basis smallint NOT NULL,
    first_seen bigint NOT NULL,
    last_seen bigint NOT NULL,
    is_custom smallint NOT NULL
);
CREATE TABLE public.past_node_facts (
    node_id bigint NOT NULL,
    kind smallint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    producer_id bigint NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL,
    account_id bigint NOT NULL,
    revision bigint NOT NULL,
    source text COLLATE pg_catalog."C",
    value text COLLATE pg_catalog."C"
);
CREATE TABLE public.past_nodes (
    id bigint NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL,
    account_id bigint NOT NULL,
    expire_at bigint NOT NULL,
    resource_id bigint NOT NULL,
    object_type text NOT NULL COLLATE pg_catalog."C",
    merged_into bigint,
    table_type text COLLATE pg_catalog."C",
    name text COLLATE pg_catalog."C",
    name_key text COLLATE pg_catalog."C",
    object_id text NOT NULL COLLATE pg_catalog."C",
    uuid text NOT NULL COLLATE pg_catalog."C",
    id_key text NOT NULL COLLATE pg_catalog."C",
    search_text text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.past_output_columns (
    source_id bigint NOT NULL,
    job_id bigint NOT NULL,
    producer_id bigint NOT NULL,
    output_id bigint NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL,
    account_id bigint NOT NULL,
    mappings text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.producers (
    id bigint NOT NULL,
    account_id bigint NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    base_id bigint,
    written text COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.producers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.producers_id_seq OWNED BY public.producers.id;
CREATE TABLE public.resource_names (
    account_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    resource_id bigint NOT NULL
);
CREATE TABLE public.resources (
    id bigint NOT NULL,
    account_id bigint NOT NULL,
    uuid text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    name text COLLATE pg_catalog."C",
    type text COLLATE pg_catalog."C",
    merged_into bigint,
    updated_at bigint,
    removed_at bigint,
    alias_of bigint
);
CREATE SEQUENCE public.resources_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.resources_id_seq OWNED BY public.resources.id;
CREATE TABLE public.rules (
    id bigint NOT NULL,
    account_id bigint NOT NULL,
    uuid text NOT NULL COLLATE pg_catalog."C",
    terms text NOT NULL COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    author text COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    removed_at bigint,
    lost_names smallint DEFAULT '0'::smallint NOT NULL
);
CREATE SEQUENCE public.rules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.rules_id_seq OWNED BY public.rules.id;
CREATE TABLE public.runs (
    node_id bigint NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C",
    account_id bigint NOT NULL,
    producer_id bigint NOT NULL,
    recorded_at bigint NOT NULL,
    began_at bigint NOT NULL,
    run_id text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    reported_at bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    started_at bigint,
    error text COLLATE pg_catalog."C",
    url text COLLATE pg_catalog."C",
    parent_run_id text COLLATE pg_catalog."C",
    parent_job text COLLATE pg_catalog."C"
);
CREATE TABLE public.sessions (
    secret_hash text NOT NULL COLLATE pg_catalog."C",
    account_id bigint NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    person text NOT NULL COLLATE pg_catalog."C",
    memberships text NOT NULL COLLATE pg_catalog."C",
    expire_at bigint NOT NULL
);
CREATE TABLE public.sources (
    account_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL COLLATE pg_catalog."C",
    every text COLLATE pg_catalog."C",
    producers text NOT NULL COLLATE pg_catalog."C",
    resources text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    last_success bigint,
    last_error_at bigint,
    last_error text COLLATE pg_catalog."C",
    is_failing smallint NOT NULL,
    late_at bigint,
    told_late_at bigint
);
CREATE TABLE public.subscriptions (
    account_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C",
    channel text NOT NULL COLLATE pg_catalog."C",
    managed_by text COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    last_sent_at bigint,
    last_error text COLLATE pg_catalog."C",
    destination text NOT NULL COLLATE pg_catalog."C",
    base_url text COLLATE pg_catalog."C"
);
CREATE TABLE public.superseded_snapshots (
    producer_id bigint NOT NULL,
    account_id bigint NOT NULL,
    resource text NOT NULL COLLATE pg_catalog."C",
    by_resource text NOT NULL COLLATE pg_catalog."C",
    commit_number bigint
);
CREATE TABLE public.table_reads (
    resource_id bigint NOT NULL,
    bare_name text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    account_id bigint NOT NULL,
    recorded_at bigint NOT NULL,
    object_id text NOT NULL COLLATE pg_catalog."C",
    person text NOT NULL COLLATE pg_catalog."C",
    tallies text NOT NULL COLLATE pg_catalog."C",
    counted_in text COLLATE pg_catalog."C",
    renamed_until bigint
);
ALTER TABLE ONLY public.accounts ALTER COLUMN id SET DEFAULT nextval('public.accounts_id_seq'::regclass);
ALTER TABLE ONLY public.nodes ALTER COLUMN id SET DEFAULT nextval('public.nodes_id_seq'::regclass);
ALTER TABLE ONLY public.producers ALTER COLUMN id SET DEFAULT nextval('public.producers_id_seq'::regclass);
ALTER TABLE ONLY public.resources ALTER COLUMN id SET DEFAULT nextval('public.resources_id_seq'::regclass);
ALTER TABLE ONLY public.rules ALTER COLUMN id SET DEFAULT nextval('public.rules_id_seq'::regclass);
INSERT INTO public.accounts VALUES (1, '6c696e65-6167-4567-916c-000000000001', 'default', 0, NULL);
INSERT INTO public.api_keys VALUES ('J5vy0yKe1gvARgCaqevi9mW4', 1, 'fd248d47eaf8c936543e50c6a305878dd96aed5ca6cae2125bfd22003f352ae6', 'writer', '[]', 1798772252592347, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.commits VALUES (1, 1, 1798772242912678, NULL, NULL, '[1]', NULL);
INSERT INTO public.commits VALUES (1, 2, 1798772242928741, NULL, NULL, '[2]', NULL);
INSERT INTO public.commits VALUES (1, 3, 1798772242940675, NULL, NULL, '[3,4]', NULL);
INSERT INTO public.commits VALUES (1, 4, 1798772242954601, NULL, NULL, '[1,5]', NULL);
INSERT INTO public.commits VALUES (1, 5, 1798772242962020, NULL, NULL, '[6]', NULL);
INSERT INTO public.commits VALUES (1, 6, 1798772242980049, NULL, NULL, '[2,3,4]', NULL);
INSERT INTO public.commits VALUES (1, 7, 1798772243737042, NULL, 'first', '[7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44]', NULL);
INSERT INTO public.commits VALUES (1, 8, 1798772243777095, NULL, NULL, '[45]', NULL);
INSERT INTO public.commits VALUES (1, 9, 1798772243786459, NULL, NULL, '[45]', NULL);
INSERT INTO public.commits VALUES (1, 10, 1798772244424151, NULL, 'second', '[23]', NULL);
INSERT INTO public.commits VALUES (1, 11, 1798772244719427, NULL, NULL, '[13]', NULL);
INSERT INTO public.commits VALUES (1, 12, 1798772244743626, NULL, NULL, '[11,46,47,48]', NULL);
INSERT INTO public.commits VALUES (1, 13, 1798772245018754, NULL, 'rule: rename ''_\d{8}$'' to ''''', '[46,49]', NULL);
INSERT INTO public.commits VALUES (1, 14, 1798772245245794, NULL, 'rule: block ''^shop:scratch\.''', '[47]', NULL);
INSERT INTO public.commits VALUES (1, 15, 1798772245852205, NULL, 'rule: block the edge shop:marts.dim_products > shop:marts.product_sales', '[31]', NULL);
INSERT INTO public.counted_queries VALUES (3, '2bf46c4e09ec1d2430708cda', 1, 1798772246821436, 1);
INSERT INTO public.edge_columns VALUES (1, 2, 0, 1, '[["total","revenue","RENAME"]]', 2);
INSERT INTO public.edge_columns VALUES (2, 4, 0, 5, '[["revenue",null,"INDIRECT"]]', 6);
INSERT INTO public.edge_columns VALUES (7, 32, 0, 3, '[["id","campaign_id","RENAME"],["name","campaign_name","RENAME"],["channel","channel","DIRECT_COPY"],["budget_cents","budget","EXPRESSION"]]', 7);
INSERT INTO public.edge_columns VALUES (8, 34, 0, 3, '[["id","order_item_id","RENAME"],["order_id","order_id","DIRECT_COPY"],["product_id","product_id","DIRECT_COPY"],["quantity","quantity","DIRECT_COPY"],["discount_cents","discount","EXPRESSION"]]', 7);
INSERT INTO public.edge_columns VALUES (9, 35, 0, 3, '[["id","order_id","RENAME"],["user_id","customer_id","RENAME"],["placed_on","order_date","RENAME"],["status","status","DIRECT_COPY"],["campaign_id","campaign_id","DIRECT_COPY"]]', 7);
INSERT INTO public.edge_columns VALUES (10, 36, 0, 3, '[["id","payment_id","RENAME"],["order_id","order_id","DIRECT_COPY"],["method","payment_method","RENAME"],["amount_cents","amount","EXPRESSION"],["state","state","DIRECT_COPY"]]', 7);
INSERT INTO public.edge_columns VALUES (11, 37, 0, 3, '[["id","product_id","RENAME"],["title","product_name","RENAME"],["category","category","DIRECT_COPY"],["price_cents","price","EXPRESSION"],["cost_cents","cost","EXPRESSION"]]', 7);
INSERT INTO public.edge_columns VALUES (12, 38, 0, 3, '[["id","shipment_id","RENAME"],["order_id","order_id","DIRECT_COPY"],["carrier","carrier","DIRECT_COPY"],["shipped_on","shipped_on","DIRECT_COPY"],["delivered_on","delivered_on","DIRECT_COPY"]]', 7);
INSERT INTO public.edge_columns VALUES (13, 33, 0, 3, '[["id","customer_id","RENAME"],["email","email","EXPRESSION"],["country","country","DIRECT_COPY"],["signed_up_on","signed_up_on","DIRECT_COPY"],["marketing_opt_in","marketing_opt_in","DIRECT_COPY"],["is_test",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (19, 28, 0, 3, '[["order_date","month","EXPRESSION"],["revenue","revenue","EXPRESSION"],["margin","margin_rate","EXPRESSION"],["revenue","margin_rate","EXPRESSION"],["order_date",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (20, 18, 0, 3, '[["country","country","DIRECT_COPY"],["lifetime_value","revenue","EXPRESSION"],["country",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (20, 29, 0, 3, '[["email","email","DIRECT_COPY"],["country","country","DIRECT_COPY"],["last_order_date","last_order_date","DIRECT_COPY"],["marketing_opt_in",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (21, 31, 0, 3, '[["product_name","product_name","DIRECT_COPY"],["category","category","DIRECT_COPY"],["category",null,"INDIRECT"],["product_id",null,"INDIRECT"],["product_name",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (22, 31, 0, 3, '[["quantity","units","EXPRESSION"],["revenue","revenue","EXPRESSION"],["product_id",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (23, 15, 0, 3, '[["margin","margin","EXPRESSION"],["campaign_id","margin","EXPRESSION"]]', 7);
INSERT INTO public.edge_columns VALUES (23, 17, 0, 3, '[["order_date","order_date","DIRECT_COPY"],["paid","amount","RENAME"],["refunded","amount","EXPRESSION"],["paid",null,"INDIRECT"],["refunded",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (23, 19, 0, 3, '[["order_date","order_date","DIRECT_COPY"],["revenue","revenue","EXPRESSION"],["margin","margin","EXPRESSION"],["order_date",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (23, 20, 0, 3, '[["order_date","last_order_date","EXPRESSION"],["revenue","lifetime_value","EXPRESSION"],["customer_id",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (24, 16, 0, 3, '[["carrier","carrier","DIRECT_COPY"],["days_in_transit","average_days","EXPRESSION"],["carrier",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (24, 27, 0, 3, '[["order_id","order_id","DIRECT_COPY"],["carrier","carrier","DIRECT_COPY"],["days_to_ship","days","EXPRESSION"],["days_in_transit","days","EXPRESSION"],["days_in_transit",null,"INDIRECT"],["days_to_ship",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (25, 23, 0, 3, '[["paid","paid","EXPRESSION"],["refunded","refunded","EXPRESSION"],["order_id",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (26, 22, 0, 3, '[["order_item_id","order_item_id","DIRECT_COPY","STAR"],["order_id","order_id","DIRECT_COPY","STAR"],["product_id","product_id","DIRECT_COPY","STAR"],["quantity","quantity","DIRECT_COPY","STAR"],["revenue","revenue","DIRECT_COPY","STAR"],["cost","cost","DIRECT_COPY","STAR"]]', 7);
INSERT INTO public.edge_columns VALUES (26, 23, 0, 3, '[["revenue","revenue","EXPRESSION"],["revenue","margin","EXPRESSION"],["cost","margin","EXPRESSION"],["order_id",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (31, 14, 0, 3, '[["category","category","DIRECT_COPY"],["product_name","product_name","DIRECT_COPY"],["units","units","DIRECT_COPY"],["category",null,"INDIRECT"],["units",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (32, 15, 0, 3, '[["campaign_name","campaign_name","DIRECT_COPY"],["channel","channel","DIRECT_COPY"],["budget","budget","DIRECT_COPY"],["campaign_id","margin","EXPRESSION"]]', 7);
INSERT INTO public.edge_columns VALUES (33, 20, 0, 3, '[["customer_id","customer_id","DIRECT_COPY"],["email","email","DIRECT_COPY","STAR"],["country","country","DIRECT_COPY","STAR"],["signed_up_on","signed_up_on","DIRECT_COPY","STAR"],["marketing_opt_in","marketing_opt_in","DIRECT_COPY","STAR"],["customer_id",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (34, 26, 0, 3, '[["order_item_id","order_item_id","DIRECT_COPY"],["order_id","order_id","DIRECT_COPY"],["product_id","product_id","DIRECT_COPY"],["quantity","quantity","DIRECT_COPY"],["discount","revenue","EXPRESSION"],["quantity","revenue","EXPRESSION"],["quantity","cost","EXPRESSION"],["product_id",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (35, 23, 0, 3, '[["order_id","order_id","DIRECT_COPY"],["customer_id","customer_id","DIRECT_COPY"],["order_date","order_date","DIRECT_COPY"],["campaign_id","campaign_id","DIRECT_COPY"],["order_id",null,"INDIRECT"],["status",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (35, 24, 0, 3, '[["order_date","days_to_ship","EXPRESSION"],["order_id",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (36, 25, 0, 3, '[["order_id","order_id","DIRECT_COPY"],["amount","paid","EXPRESSION"],["state","paid","EXPRESSION"],["amount","refunded","EXPRESSION"],["state","refunded","EXPRESSION"],["order_id",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (36, 30, 0, 3, '[["payment_method","payment_method","DIRECT_COPY"],["amount","amount","EXPRESSION"],["payment_method",null,"INDIRECT"],["state",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (37, 21, 0, 3, '[["product_id","product_id","DIRECT_COPY","STAR"],["product_name","product_name","DIRECT_COPY","STAR"],["category","category","DIRECT_COPY","STAR"],["price","price","DIRECT_COPY","STAR"],["cost","cost","DIRECT_COPY","STAR"]]', 7);
INSERT INTO public.edge_columns VALUES (37, 26, 0, 3, '[["price","revenue","EXPRESSION"],["cost","cost","EXPRESSION"],["product_id",null,"INDIRECT"]]', 7);
INSERT INTO public.edge_columns VALUES (38, 24, 0, 3, '[["shipment_id","shipment_id","DIRECT_COPY"],["order_id","order_id","DIRECT_COPY"],["carrier","carrier","DIRECT_COPY"],["shipped_on","days_to_ship","EXPRESSION"],["delivered_on","days_in_transit","EXPRESSION"],["shipped_on","days_in_transit","EXPRESSION"],["order_id",null,"INDIRECT"]]', 7);
INSERT INTO public.edges VALUES (1, 2, 0, 1, 253402214400000000, 1, 1798772242919178, 1798772242919178, 1, 0, 0, 0.9, 2, 2);
INSERT INTO public.edges VALUES (1, 5, 2, 2, 253402214400000000, 1, 1798772242946547, 1798772242946547, 1, 0, 0, 1, 0, 4);
INSERT INTO public.edges VALUES (1, 6, 0, 1, 978307200000000, 1, 1798772242959437, 1798772242959437, 1, 0, 0, 1, 0, 5);
INSERT INTO public.edges VALUES (2, 4, 0, 5, 253402214400000000, 1, 1798772242935792, 1798772242935792, 1, 0, 0, 1, 2, 6);
INSERT INTO public.edges VALUES (7, 32, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (8, 34, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (9, 35, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (10, 36, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (11, 37, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (11, 48, 2, 4, 1806548244747957, 0, 1798772244735790, 1798772244747957, 0, 0, 1, 1, 0, 12);
INSERT INTO public.edges VALUES (12, 38, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (13, 33, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (14, 43, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 1, 7);
INSERT INTO public.edges VALUES (15, 41, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 1, 7);
INSERT INTO public.edges VALUES (16, 40, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 1, 7);
INSERT INTO public.edges VALUES (17, 42, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 1, 7);
INSERT INTO public.edges VALUES (18, 41, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 1, 7);
INSERT INTO public.edges VALUES (19, 28, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (19, 44, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 1, 7);
INSERT INTO public.edges VALUES (20, 18, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (20, 29, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (20, 39, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 1, 7);
INSERT INTO public.edges VALUES (21, 31, 0, 3, -4358283717628387904, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 15);
INSERT INTO public.edges VALUES (22, 31, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (23, 15, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (23, 17, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (23, 19, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (23, 20, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (24, 16, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (24, 27, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (25, 23, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (26, 22, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (26, 23, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (27, 40, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 1, 7);
INSERT INTO public.edges VALUES (28, 44, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 1, 7);
INSERT INTO public.edges VALUES (30, 44, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 1, 7);
INSERT INTO public.edges VALUES (31, 14, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (31, 43, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 1, 7);
INSERT INTO public.edges VALUES (32, 15, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (33, 20, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (34, 26, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (35, 23, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (35, 24, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (36, 25, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (36, 30, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (37, 21, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (37, 26, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (38, 24, 0, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2, 7);
INSERT INTO public.edges VALUES (48, 47, 1, 4, -4609879470182639947, 0, 1798772244735790, 1798772244747957, 0, 0, 1, 1, 0, 14);
INSERT INTO public.edges VALUES (48, 49, 1, 7, 1806548244747957, 0, 1798772244735790, 1798772244747957, 0, 0, 1, 1, 0, 13);
INSERT INTO public.lineage_gql_version VALUES ('0014');
INSERT INTO public.node_claims VALUES (1, 1, 253402214400000000, 1, 1798772242899814, 1798772242959437, 1, 1);
INSERT INTO public.node_claims VALUES (1, 2, 253402214400000000, 2, 1798772242946547, 1798772242946547, 1, 4);
INSERT INTO public.node_claims VALUES (2, 1, 253402214400000000, 2, 1798772242919178, 1798772242919178, 1, 2);
INSERT INTO public.node_claims VALUES (2, 5, 253402214400000000, 2, 1798772242935792, 1798772242935792, 1, 6);
INSERT INTO public.node_claims VALUES (4, 1, 253402214400000000, 2, 1798772242935792, 1798772242935792, 1, 3);
INSERT INTO public.node_claims VALUES (5, 2, 253402214400000000, 2, 1798772242946547, 1798772242946547, 1, 4);
INSERT INTO public.node_claims VALUES (6, 1, 978307200000000, 2, 1798772242959437, 1798772242959437, 1, 5);
INSERT INTO public.node_claims VALUES (7, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (8, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (9, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (10, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (11, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (11, 4, 1806548244747957, 0, 1798772244735790, 1798772244747957, 0, 12);
INSERT INTO public.node_claims VALUES (12, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (13, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (14, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (15, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (16, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (17, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (18, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (19, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (20, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (21, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (22, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (23, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (24, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (25, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (26, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (27, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (28, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (29, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (30, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (31, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (32, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (33, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (34, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (35, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (36, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (37, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (38, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (39, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (40, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (41, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (42, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (43, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (44, 3, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 7);
INSERT INTO public.node_claims VALUES (47, 4, 1806548244747957, 0, 1798772244735790, 1798772244747957, 0, 12);
INSERT INTO public.node_claims VALUES (48, 4, 1806548244747957, 0, 1798772244735790, 1798772244747957, 0, 12);
INSERT INTO public.node_claims VALUES (49, 6, 1806548244747957, 0, 1798772244735790, 1798772244747957, 0, 13);
INSERT INTO public.node_facts VALUES (1, 0, 'owner', 1, 1, NULL, 'ann', 1);
INSERT INTO public.node_facts VALUES (1, 3, '', 1, 1, NULL, '[["id",null,null],["total",null,null]]', 1);
INSERT INTO public.node_facts VALUES (7, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (7, 2, 'seed.shop.campaigns', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (7, 2, 'source.shop.raw.campaigns', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (7, 3, '', 3, 1, NULL, '[["id","INTEGER",null],["name","VARCHAR",null],["channel","VARCHAR",null],["budget_cents","INTEGER",null]]', 7);
INSERT INTO public.node_facts VALUES (7, 4, '', 3, 1, NULL, 'Kept by marketing.', 7);
INSERT INTO public.node_facts VALUES (7, 8, 'seed.shop.campaigns', 3, 1, NULL, 'eJx1Uktv2zAM/i86G1kUx3ndiqLodtmhGHZxCoOmaFuoLHt6rOiC/fdRidekWXaxTOp78KN9EGSDexO7g4hW/4hUaSV2whOpme+GcYbQj6Bb60UmHPkhOqQqvI00obhtoU/VJXIEfIGWqukqKXFXQYAa/EXHY0c9cO3glUswGvyV1OB0qy2YqtGGqhFCNzn7T++wGfqfx/kMBD3Yv7b7o81ezPZJ/3i+U/aCCeyOLz72Kf75XagNSLmqc2jWNSI0VK8lqqLAdb5cbBWpbVOsN/NC5lDMt9vNUvLNQtYN0ko1Mj/vxHewKFbiN2fXLfnA4Q5c4GAb3SbXHgI5zbl/kTpv9MNaGM9HhYNiRRuN4YbRPiRCWQqdCF++fnt4fHgSz1l5ss7E97un+893pxZ2YC2Zq24dVUuhQv4D/KXGcybCadaSX3tAN6SPsmyKHBXIDS5qgDlOKRVPZmJvp2htBKcSlbllkmq0bcmNTieXnUzhJ/j18FkKd37cyHID8W+0G6D/JL1G8rRuePWnLfPkEE2YVv4HG4AJAg==', 7);
INSERT INTO public.node_facts VALUES (7, 8, 'source.shop.raw.campaigns', 3, 1, NULL, 'eJx1UMlOwzAQ/Refo0BZJJRbhSrgwqFCXJIqmtoTx8JL8KKqqvh3xk0oVSiXxDPzZt5yYGij37PqwJJVnwlbJVjFgkueYxl6N5QediUHM4CSNrCCeRynbdwPeMLSwILJ9Tl2AP4BEttplO9RV0CELYSzTuA9GqCayKhUglSpTqGf3XNeSWVBt53S2A4QewIYJ1CHq1FHKPdGH1VqiMrZH+rmSNWwsskcx//pcMOyKCUxxEBJfBWMO9spOb4J3nKiYJVNWlNDqxCRUqprEkqbL69vq6fVmm2KesygYO/L9ePzcmzxHqxFPetuk5AYW05Gw/mNTcHiqKOmpwHuHb3ZXXd/ywUsHvjNFuCaT3ELUqaTsZNsmcCLvEq7dT7VKSvRD15llmqRjU3wufgim/v9XPByAfHX2gXQP07nSFLr3S6MKZNySDpOkX8DZfninQ==', 7);
INSERT INTO public.node_facts VALUES (7, 9, '', 3, 1, NULL, 'seeds/campaigns.csv', 7);
INSERT INTO public.node_facts VALUES (8, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (8, 2, 'seed.shop.order_items', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (8, 2, 'source.shop.raw.order_items', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (8, 3, '', 3, 1, NULL, '[["id","INTEGER",null],["order_id","INTEGER",null],["product_id","INTEGER",null],["quantity","INTEGER",null],["discount_cents","INTEGER",null]]', 7);
INSERT INTO public.node_facts VALUES (8, 4, '', 3, 1, NULL, 'One row for each product in an order.', 7);
INSERT INTO public.node_facts VALUES (8, 8, 'seed.shop.order_items', 3, 1, NULL, 'eJx1UktPwzAM/i85T2MP0nW7I8SFA+LWoco4bheRJiUP0Jj47zijaGOUHprY/vz4PucgyEa/F5uDSFa/Jqq1EhsRiNQ07Fw/dV6Rr3WkLoiJ8BRc8kh13Pc04NhtocvWb2wP+AIt1UMwV2OvggjPEM48AXfUAdse3tkEoyH8Kea8brUFUzfaUN1D3A3dw9UZcIrh7Tilgaid/Wm9Pbbaiuk29zieZ0lbwSk8A76E1GUhTndRzhpagpJFs4LrhSzlGnE9BwkSsShmsFKLJX9ztSqWUpY0UxwmorJcSVwDnLQJO1jIQnyyArqlEJnigQ10ttFt7tpBJK+Z/Qepk7K/xGE8HzU6xRVtMoYdRoeYE6pK6Jxwd/94c3vzIJ4m1Q/JS3fvnUoY/wZeE9io4/7CrXRAl2yskd9KOA8+TUT85lLxtQP0Lq/uupFLVDAvcfEMMMNBBcWTm9TZgXqbwKucyrlVLtVo25Lvvc5dNvMszgC/JDfJ5E+/f7iOoEapj+BGlBhB/SvMJZbJefcevpfGRCGZOGzwC1T/KP8=', 7);
INSERT INTO public.node_facts VALUES (8, 8, 'source.shop.raw.order_items', 3, 1, NULL, 'eJx1UbtuwzAM/BfNhtv0ARTeg6JLh6KbHQiMJDtE9XD0QGAE/fdSsdOmjrPYInnk3ZFHpmz0A6uOLFncJ8VRsooFl7xQZdi5vvRwKJ2XynOMygRWMK/GOo9Dr37RVLBgcvwf3YP4gk7xqZhnUlZChC2Ei0wQO2WAYiKkECUpwxaVv5roPHZoQfMWteI9xB1BjJNKh7tRSygHo09KNUR09kzenMgaVjaZ5fS/GN2wLAw7FWKgjXwXTDjbYje+qYELImGVTVpTQmOIirZV1ySWOt/eP9ev6w+2Kerz1Hm6904mEa8L+wTkNg6ztMQgXLKRC1pGuCxuChZHnTU9DQjv6M2e2udHIWH1Ih62APdiOook5ToZO9nqEniZW6m3zqNatJ3yvcfMUq2y8Qk+N1dk83+fG14XUIvWF3ALm1hA3VzMHEvmvDuE8WhkFJKO0wV/ABneAkE=', 7);
INSERT INTO public.node_facts VALUES (8, 9, '', 3, 1, NULL, 'seeds/order_items.csv', 7);
INSERT INTO public.node_facts VALUES (9, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (9, 2, 'seed.shop.orders', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (9, 2, 'source.shop.raw.orders', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (9, 3, '', 3, 1, NULL, '[["id","INTEGER",null],["user_id","INTEGER",null],["placed_on","DATE",null],["status","VARCHAR",null],["campaign_id","INTEGER",null]]', 7);
INSERT INTO public.node_facts VALUES (9, 4, '', 3, 1, NULL, 'One row an order, copied nightly from the storefront.', 7);
INSERT INTO public.node_facts VALUES (9, 8, 'seed.shop.orders', 3, 1, NULL, 'eJxtkctu2zAQRf+Fa8O1Xq6dndEaSTddBEE3ciCMhyOZCEWqfDRIjf57h7Yap7Y2oubizh2e4VGQCe5N3B1FNOpnpEZJcSc8kZz7gx3m1klyXsyEI2+jQ2rC20CjhWUDfarebQPgC3TUjHrKYFVCgD34D4rHA/XAtYNXLkEr8B9zrFOdMqCbVmlqBgiHcab/dPbM0f86XUtDUNb8G7g7DdiJ+S4ln86zfyfYzUPxxcc+8V7+xXoF2bqq8rItAPeykot2kZfYrnOJWYUrWeACKM/LDEEWVbmU+bKQn6tsmZUF7IvLHvwB8mop/jCy6sgHZjpygda0qktTewjkFOP+JnnZ4n/bYD8fDVrJiSZqzYJWPqSGuhYqNXz7/rS93z6K51ktoifX3KiDBiTZWMP6183T9iT6ACGm9f7YPH552JydCP0AqjNXGc8zEc4ENf/2gM6mFyrbqkAJ2QrzPcACR3bJ99WxNyNwF8HJ1Mq9dYpqlenIDU6ZlJillYz2a6RZQr58pgknTDfAE54b/gnP9DqujYzk7Ks/PxDjQdRhfK2/0vMWLQ==', 7);
INSERT INTO public.node_facts VALUES (9, 8, 'source.shop.raw.orders', 3, 1, NULL, 'eJxtUctOwzAQ/Befo0B5SKi3CirgwqGquCSVtbU3roVjBz9UVRX/zjoJpWpzSbyzs7Mz9pGhjf7A5keWrP5OyLVkcxZc8gLLsHNd6WFfOi/RB1Ywj0OLx0OHJyI1LLS5PhE7EF+gkI94ViJUQoQthDMkiB22QDWtoVJL8qMbjf5czHmttAXDG22QdxB31G2dRBNuBgehPLSm92cgamf/9tb9npqVdV7Q/wfVmmU7WmGIgdL/FEw422g1nInLBemzuU3GEGB0iEg3U1VkkSbfP9bL1+WKbYqKpYCeX6GdAYGSO0v4y2K97MEQIaac6HOxen5bDEwBbQda2QuNTcHi4K6iYwvCOzqzh+bxXkiYPYm7LcCtGO9ekl+TWjuGUQm8zKM0W2WpRluFvvPaZsVZjjvSLyMVOfL/ZzrhBOkq8ATnKv8EZ/o6LokUybt9GB6I4kEycXytX9YD8Zo=', 7);
INSERT INTO public.node_facts VALUES (9, 9, '', 3, 1, NULL, 'seeds/orders.csv', 7);
INSERT INTO public.node_facts VALUES (10, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (10, 2, 'seed.shop.payments', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (10, 2, 'source.shop.raw.payments', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (10, 3, '', 3, 1, NULL, '[["id","INTEGER",null],["order_id","INTEGER",null],["method","VARCHAR",null],["amount_cents","INTEGER",null],["state","VARCHAR",null]]', 7);
INSERT INTO public.node_facts VALUES (10, 4, '', 3, 1, NULL, 'From the payment provider.', 7);
INSERT INTO public.node_facts VALUES (10, 8, 'seed.shop.payments', 3, 1, NULL, 'eJx1Uclu2zAQ/ReeDaeyrETyLQiCJJcegqIXORBG5EgiwkXh0sA1+u8d2jK8xLmQnMc3y3uzZWiC27DVlkUjPyI2UrAV84hi7gc7zkfYaKJ4NmMOvY2OYxM2I04kgg3oFJ0QR+Dv0GMz/aQ6hAoI0II/QTwfUAPFDj4pBCXBn1eyTvbSgGo6qbAZIQxTX39zYM25/7MbTkGQ1hyarndN1my+TtV39yFjzYhPrfm7jzopP75ZWYmCV8sqF7eYLRctRw4oigV2bSUy0d1lWLaiK/IqL3NeFlWe5VDSUQhxhxke/fADLIpb9o+Eyx49yVltKeDWdLJPXTUEdJJE/0VxdPPME+LT1XArqKKJShGgpA8poa6ZTAkvP389Pj2+srdZTXYJdM0XWGMYbAJ/378+PN/vQdA2mtDwyelTvg802in9bcbCXkJNTw3c2bSoJfnABWQlX7QAP/gkXtDAKmozKe4jOJFSKbdOpTppenSjk6nzKkueTPRLTbOk+Xh8I/EK64viK5xvDLjCvPTjkkKanP30+xWRPogqTPv6D/LmG+Q=', 7);
INSERT INTO public.node_facts VALUES (10, 8, 'source.shop.raw.payments', 3, 1, NULL, 'eJx1UctOw0AM/Jc9R4HykFBuFaqAC4cKcUmqyN11khX7CPtQFVX8O94mhVDaS7K2x54Ze8/QBDewYs+ikZ8RaylYwbyNjmPuO9vnDnZ5D4MmoGcZczgW6zD0+AOlggGd4hm0B/4BLdZTJU2jrIAAW/CzjOcdaqCYqCiUgvplI9H9HWedbKUBVTdSYd1D6KiurUDlr0YVPh+0OmhUEKQ1R+bqwFSxvEoUh/9xbsWSJNmiJ45i/5Uxbk0j2/FN6JoTAytMVIoSSvqAtKGyJJnU+fL6tnpardkmK0mfQFf/S2sMnU3J9+X68Xk5JkHbaELNJ2tzvA8QcA7fZCyM8kp6auDO0pvdNfe3XMDigd9sAa75dAJBglXUZnLTRnAitVJvmUY10rToeicTc7FIfif4qacsef79XLB4BvXP8RnMhQWcQZ7u4xRCnpzd+fFE5A+iCtO9vgFazfWo', 7);
INSERT INTO public.node_facts VALUES (10, 9, '', 3, 1, NULL, 'seeds/payments.csv', 7);
INSERT INTO public.node_facts VALUES (11, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (11, 2, 'seed.shop.products', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (11, 2, 'source.shop.raw.products', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (11, 3, '', 3, 1, NULL, '[["id","INTEGER",null],["title","VARCHAR",null],["category","VARCHAR",null],["price_cents","INTEGER",null],["cost_cents","INTEGER",null]]', 7);
INSERT INTO public.node_facts VALUES (11, 4, '', 3, 1, NULL, 'The catalogue.', 7);
INSERT INTO public.node_facts VALUES (11, 8, 'seed.shop.products', 3, 1, NULL, 'eJxtUU1vozAQ/S8+R9lACCG5Vatq20sP1WovpELDeCBWDab+2Kob9b93nBClyXLBzPOb9/xmDoJ6bz/E9iBCr94CVUqKrXBEcu72ZpgP1siA3omZsORMsEiV/xhoJDHcQxerb8QB8BVaqsabqMOoBA81uG+Iwz11wLWFdy5BK3DXSsaqVvWgq0Zpqgbw+9HX/Tiz5uj+Hh+nwSvTn013R5OdmO+i+vE8d+wE89kaX13oYvLLv9gkhUxyTInPYimLHIjqpFnkGSxWxXqZrdNiI3PcJOtk0eQ11hlBSkWGq2WepfVlHm4P6SoXnxxcteQ4zvbABZq+UW107cCTVRz6H8nLNK9mwnw+KjSSFfugNQNaOR8bylKo2PD49Pv+1/2zeJmVwiuvibE/d88/H+5OGLJNa3jF1/BgFW8SefvuRgSN8/9fvMyEP6Uo+bcDtCbuKmtWS5SQFJjWAAsc80t+sw5dP4ZuA1gZW7m3jFKN6luy/Ibosk3iWEb6baxZjH35TKWcoEyEnmBNz2BKbmoktzyOZc27Oy2KI0LQftzaF+IFHYY=', 7);
INSERT INTO public.node_facts VALUES (11, 8, 'source.shop.raw.products', 3, 1, NULL, 'eJxtUU1PwzAM/S8+V4XxIaHeJjQNLhwmxKWdKi9JO4s0KfnQNE38d5y1g2300sb2s9979gGUCW4PxQGioa+oapJQgLfRCZX7re1zh7u8d1ZGETxk4NRQrMO+V79QLhjsUnwG7VF8YqvqsZKmcVZiwA36s4wXW9Uhx0zFIUnWRA0pdznOOmrJoK4b0qruMWy53lmptL8ZVPh83+mjRo2BrDkxV0emCvIqURz/p7kVJEnUKs8cxeE7A2FNQ+3wZnQtmAEKE7XmhCYfFG+oLFkmd76+vS+WixWssxICBZ0W8TFfPb/Mh5zAoFrLC75M9454g4J9+qshwvrwv7DOIAwKS352KJzlNzw0j/dC4uxJ3G0Qb8V4BcmadezMaKiN6GRq5d4yjWrItMqxhsRSzJLlEX5tK0u2/z5TLicgE6YnUNM7mBo3tZJrHNtydueHQ7FFjDqMV/sBmyz4SA==', 7);
INSERT INTO public.node_facts VALUES (11, 9, '', 3, 1, NULL, 'seeds/products.csv', 7);
INSERT INTO public.node_facts VALUES (12, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (12, 2, 'seed.shop.shipments', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (12, 2, 'source.shop.raw.shipments', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (12, 3, '', 3, 1, NULL, '[["id","INTEGER",null],["order_id","INTEGER",null],["carrier","VARCHAR",null],["shipped_on","DATE",null],["delivered_on","DATE",null]]', 7);
INSERT INTO public.node_facts VALUES (12, 4, '', 3, 1, NULL, 'From the carriers.', 7);
INSERT INTO public.node_facts VALUES (12, 8, 'seed.shop.shipments', 3, 1, NULL, 'eJx1Uctu2zAQ/BeeDUeWJVX1zWiNtJcegqAXORBW5FImQpEqSSVIjf57l7JiO7ZzIbnD2cfM7hma4N7Yas8Go/4MWCvBVswjirnf2Z4O1XfE8WzGHHo7OI51eOtxYhFsoBujM2YP/BlarI9ftidUQIAG/Bni+Q47oNjBK4WgFfiLUtapVhnQtVQa6x7Cburs7460Ofcv43wagrLmve12bLNl822sP97HlC2jBOrOn/3QRfmnNyuAfxEckxyTJsVFI2QpmgJykRZLjkVTZo1cosCvPMNE5plMUXJeJmXGE0glP/cE0rxg/0i7atGToNWeAm6NVG3s2kFAp0j3XxQnRz/YQny6am4FVTSD1gRo5UNMqCqmYsLPX4+b+80De5pVZJhAV1/BHJxT6Aj9vX749mN9QKMfPYraGvr4vn7cjKhArV7QfcSfZiwcJFT07IA7G3eVyXzJBSxKnjYAybt4QQProTOT4nYAJ2Iq5VaxlFSmRdc7Fbe8WkRPJvqlplnUfDo+kXiDda34BunagBukW35c0kiTs6/+sCLSB4MO077+A2wLID8=', 7);
INSERT INTO public.node_facts VALUES (12, 8, 'source.shop.raw.shipments', 3, 1, NULL, 'eJx1UU1PwzAM/S85V4XxIaHeJpiAC4dp4tJOkZeknUWahCRlmib+O05bBmzl0trPz/Z7zoEpE/2eFQfWGXzvFEfJChZs54XKw9a63MOOAnQtMQPLmFdDlce9U0cuFQy0ff6L60C8QaP4sWQdoRIibCD8QoLYqhYop2WUoqR+rFH5k3nWY4MGNK9RK+4gbonQWql0uBh0hHzf6l6lhojWfK+u+lUVy6u0o/8fB1csicJGBVpSHD4zJqypsRlionNBK1hhOq0J0BiioiuVJQmlzueX1eJxsWTrrCSBUnl+BgvwPrnJ2Ot8ef80H9AkwCnJraHCw3y16FEygx/K/8XXGYuDvJLCFoS3FLOb+vZaSJjdiasNwKUYX0GSYN21ZnTTdOBlaqXeMo2q0TTKO4/pqsUs+R3pp56y5Pnn84/FCda54wnS+QEmSFP3OKWRJ293YXgi8gedjuN7fQGsXvg8', 7);
INSERT INTO public.node_facts VALUES (12, 9, '', 3, 1, NULL, 'seeds/shipments.csv', 7);
INSERT INTO public.node_facts VALUES (13, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (13, 2, 'seed.shop.users', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (13, 2, 'source.shop.raw.users', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (13, 3, '', 3, 1, NULL, '[["id","INTEGER",null],["email","VARCHAR",null],["country","VARCHAR",null],["signed_up_on","DATE",null],["is_test","BOOLEAN",null],["marketing_opt_in","BOOLEAN",null]]', 7);
INSERT INTO public.node_facts VALUES (13, 4, '', 3, 1, NULL, 'Accounts, copied nightly from the storefront.', 7);
INSERT INTO public.node_facts VALUES (13, 8, 'seed.shop.users', 3, 1, NULL, 'eJx9Uctu2zAQ/BeeDceRLVnKzWmMtkCRAEHQixwQK3IlE5ZIlY8GqdF/71JWYCcRehG1w9lZzuyRofb2ld0cWdDqV0CuJLthDlHO3d708+DQOjZjFp0JViD3rz2ODII1dLF6Y/UgDtAgH+GoQKgEDxW4C8SJPXZAtYUXKqFV4C5kjFWN0tDyWrXIe/D7caK7Gihz4X4Pb2rBK6Pfxu0G+R2b76LucA70HSMyTRQHF7po9fzPpFivsgXkWVEk1SKHdS2zLMkrXGIl1pAkiLjCIq0xhSWs8yQjEqYiKYRMirQ6Z+D2kKQZ+0t+VYPOk6EjFcLoWjVxagcerSKvf1CeE3wXBfHp4MJIUtShbQlolfOxoSyZig3f75+2X7eP7HlWMupULWE/N49fvm1OmDBhWOl71KlGo+Sh50bT1d3maTvgynFPjyXo9uHhx3ZzP6Ad2AN6pRtues+Vvrx+njF/slfSbwfCmri7VZ0uhYTrXCQVwEKMwUgy04ZOj2k0AayMrdRbRqmahqDtrdJR8TrmNdI/+p3FPM6fKfsTlM9pTJCmwpmgfc5qgvSf6D6yyb41L+60aYoCQuvHtf8D5oUuDw==', 7);
INSERT INTO public.node_facts VALUES (13, 8, 'source.shop.raw.users', 3, 1, NULL, 'eJx9UctqwzAQ/Bedjdv0ASW3tDVtoSQQQi9OEBtZdpbIkqsHIYT+e1e206aJ6cWWZmdnZ0cHJrW3ezY+sKDxM0iOBRszZ4IVMnUb06QWdmlw0jqWMCu7Cvf7Rv7wqKChjvcjrwGxhUryHo46hBbgYQ3uBHFiI2ugOw2hKxbkBkuU9kTLWKxQg+IlKskb8Bsq1qaQyl118126r1XrToFHo49jl+2YJUuXUb/9t6JLFs1gJZ13tPlXwoTRJVbdmahckDwb66AUAQqdl5RKnpNB6nybLrKXbM5WSc7IPcbRH5P50+ukw4QJbaZ/UYeVlgUPDTeaSs+TRdbi6LgnIwQ9zmbv2WTaojXYrfSoK24az1GfllcJ8531nI41CGvozO7K+1tRwOhB3KwBrkX/KgUto0Kt+02rALaIrdSbR6mShkjbWNRRcRSz6Onn+yYxj9/P0PoDlMs0BkhD4QzQLrMaIP0T3Tmb1rdm57qXpiggKN8/+zewwAkm', 7);
INSERT INTO public.node_facts VALUES (13, 9, '', 3, 1, NULL, 'seeds/users.csv', 7);
INSERT INTO public.node_facts VALUES (13, 16, 'email', 1, 1, NULL, '["pii"]', 11);
INSERT INTO public.node_facts VALUES (14, 1, 'merchandising', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (14, 2, 'model.shop.best_sellers', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (14, 3, '', 3, 1, NULL, '[["category","VARCHAR",null],["product_name","VARCHAR",null],["units","HUGEINT",null]]', 7);
INSERT INTO public.node_facts VALUES (14, 4, '', 3, 1, NULL, 'Each category''s most sold product.', 7);
INSERT INTO public.node_facts VALUES (14, 8, 'model.shop.best_sellers', 3, 1, NULL, 'eJx9Uk1vnDAQ/SvIp0ZCG2w+ApF6iKqq6aWHqO1lWaHBHlgUY4gNjbZR/nvH7G6z2aTlAGY8b+a9N/PE0Ex2x66f2Gy6hxmrTrFr1g8K9cpth3FVo5sqh1qjdSxkFt0wW4nVtBvxmElxA73/PcseQd5Di9Xh1hekqIIJanAnESe32IMvB3byQNAduLf1NJh2poIe+eDbyqEfO42qksTDR1GjnEoT0CNhwnawu3D/O9pBzXJauBxCJHlypWns0AflwqVkq3JPYjkdMQ40UqQ0DzMxa3aBBXP/4SIYfqENPoyU303dYIJ697drMFhFlxRZugQKnbwIPgbcG4AjGuWqwXjjDVEnretT1181ZpvnkA22azsDumpIbzXCtD267y4XwpenXq329ljU4IkdB/CuyFNcybypW5T3bu49uZczEzLGRKBAVGmCUdxEhQSZZ0UqlYC4TpMoz+pCJnna5IK+kUiTRokMFZdxwl+2xG1BpBkjVaprqTupf3r2wzRN1/quPZloO7L6N/p1pHXR+HZNCGLh8TB6M2tNAd25yWPWa3acBAF/3tx9ur25Y5twzU734OxqmRTFbn98+fz123e22YRs2vNb07EHaQe/lUmTxlIBz6WoASJ5UOa3UM+9cYuEfw3z+hWzMzZ7Bn7etOdW+WzqvPZEms60aEfbGc+He7sOzd7XSuamAiMOXKqcq0TkPOdpymui681aXv8xJGQITSya+Kq4yuJCRQqiKOa8Ls7w566FLC4wyUBFjYokxFcyhSyteYGnQFJkh8fFTSFB5LEqaFtiELyRohAii6lQA7OeDrP9A9rSi5I=', 7);
INSERT INTO public.node_facts VALUES (14, 9, '', 3, 1, NULL, 'models/marts/best_sellers.sql', 7);
INSERT INTO public.node_facts VALUES (15, 1, 'marketing', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (15, 2, 'model.shop.campaign_returns', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (15, 3, '', 3, 1, NULL, '[["campaign_name","VARCHAR",null],["channel","VARCHAR",null],["budget","DOUBLE",null],["margin","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (15, 4, '', 3, 1, NULL, 'Each campaign''s budget and the margin of its orders.', 7);
INSERT INTO public.node_facts VALUES (15, 8, 'model.shop.campaign_returns', 3, 1, NULL, 'eJx9U9mK2zAU/RWjpw6YjBd5C/RhukAfCoWB9iUJ5lq6dszYskeWGabD/HuvYmdzw+Qh6B7r3O0cvTFURr+y9RsbVf08Yl5LtmZtJ7FZDfuuXwloe6grlWs0o1YDc5nGoRu1wNy89ni8TbiC1oY3GD2IJ6gwn2/YxIRKMFDAcIEMYo8t2JSgjSVCU8NwO2cDqhopqWU/2/Kia/u6QZkL6sei2KAwW+XQ78S3HbgztgelsJmjYpQVmjn4NHGdYWw/UStVre6cUnetsz10umWr7dTi4VQKk3daoqbQgcGZzs7LHjXOwXmNtXQ+n9q5wu8sd6q2VctqgwHCq/lc5acMU8lTaNeKPSo55J2ysipaBm1wc6npuWG6foFfJWa7d5d1uqay0OQlbTbvweyPeg/3hwXcL5VZTWJobMDUnTpKfnNxS+6WWRn3KJ5o8bb585kFkkMmuBfyTMZpGRZc8jDN/CgsIaRvRepLL/PTSJaZL7nPeeYJiMssw8gvUnn257CHIIoZTSfrCgfy2frt3dpHlXVlq7ZgUNdkvb9oHwOZtMH/zUkUDS+z2dTYNAQ09WAsZ7NhV44j9p+Hx68/Hh7ZzqVvk/MW6ORAAr/9+v3l5/cDNtnhAtu5zEw9b+jYgtCdfR+8jEIhwU9FUAB4Yp7WvoVmbNVwGOumAdYXrdZ2S3PJ3QfOWF80e01eTn2c1HqJXquWlkydb+wgJRkada9rZefxrQRzsx/sz2WkbBAGMsSQR17gc78UmPA0Yq5V4fB3e8kui5OQx4kf+LGIi6xIIOOBVyTJgrpUwmVRnBTCS+MyTArpCY/sBoEvlsSlXC5D6cXoBxmINC1BSk45MEr4JZFWobuXg4wcsAy5D6HgyNFLkoIm9TJKVMLYmNlo/wAAZ+QL', 7);
INSERT INTO public.node_facts VALUES (15, 9, '', 3, 1, NULL, 'models/marts/campaign_returns.sql', 7);
INSERT INTO public.node_facts VALUES (16, 1, 'logistics', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (16, 2, 'model.shop.carrier_performance', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (16, 3, '', 3, 1, NULL, '[["carrier","VARCHAR",null],["shipments","BIGINT",null],["average_days","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (16, 4, '', 3, 1, NULL, 'Days in transit by carrier.', 7);
INSERT INTO public.node_facts VALUES (16, 8, 'model.shop.carrier_performance', 3, 1, NULL, 'eJx1Ustu2zAQ/BWDp7QQHL2oh29JW7QBihYI2l4sQ1iRK5mIRCkklcAN8u8lZbl2U1sHgVxyljOz80JQGrUjqxcySvE4Yik4WZGu59gu9bYflgyUEqjKAVXdqw4kQ+IRhbofFcPS7AY8AGxdQue250EDsAdosJwvufa2ysFABfqkotkWO3BdQRltC9AK0BfbtiCb0fZ1DR4dCdZ3g2iRl8yyclVskZlCLuw3t/DmXT9Kc/X+3QL0Qm/F0Fk39HwGT80Vh50uhSyNAqmFme7BEyqnwp0VslZ9tygm5gVZFnvK06pmpvzbsyCFbFQ/Dotqd+DgtOOAkuuyl24C0tK1Mten9v/ThWxePdIr0QgJbVlbjeUAZnvwX19Pr1+fsWm5d0ZhC0b08jCCs8TPwAvibN0ie9Bj56ge1wTrvA58yIBXlKZIo5TbXcxZjjTxwyCKEx5DkqGfpSnFPKd+ShOMWMaSKInrY2r0FkKaEKuRiwa11bt6eXXjlLVo3KsdGFTCpuE3upTa3LT4f14sRMHzPHw5tq0ttEIbh1mvydH9Xzf3H77c3JONtyZHjz1ye/f57tuPqXw6bHvy8fvP26+fyGbjEbMnuLbLDpjqXT7jmkaMQ5CxsALw2SzNBbEdO6knDZdmuzql9iZ40+BtyBV39+yba0ehFrJBNSgxwQPn1PzMWZkWUCWQQgRBHueAHMIEWMDzkHjOpul3wQuPBDmNqyzIKPppXbMkj5hf04q9wZ43zCP2JtYYYhJiFoWY5jGy0AbhFG4lqf7ZGUmDOI5plfh+mGGa5JzmVcD82GmAsTXzXP8AdkSVLQ==', 7);
INSERT INTO public.node_facts VALUES (16, 9, '', 3, 1, NULL, 'models/marts/carrier_performance.sql', 7);
INSERT INTO public.node_facts VALUES (17, 1, 'finance', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (17, 2, 'model.shop.cash_movements', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (17, 3, '', 3, 1, NULL, '[["order_date","DATE",null],["kind","VARCHAR",null],["amount","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (17, 4, '', 3, 1, NULL, 'Payments in and refunds out.', 7);
INSERT INTO public.node_facts VALUES (17, 8, 'model.shop.cash_movements', 3, 1, NULL, 'eJyVU8lu2zAQ/RWBl1xUV+JiST4USBeghwIFgrYXOxBGXGwhFKWQUoM0yL93KDl1Fl96EcjRvHkzbx4fiHajvyebBzK59nbSdavIhnS90nYVDv2wkhAOddf/1h1mBpISr0M/eanr8X7QT7kYd9DF65v8AeQN7HV9/B+LYlTBCA2EZ5EgD7qDWBD8DATbQjhX0YLbT1gyYm8jtey7obVa1RJ7iVFttRyT3ivta2TSaXIxwH3EXyQQkpvWqTQZoFXxBl0/uTExvu+S3dzNjqx2SxvzycixnmvhNbk7aK8X7Ick2zmUrXcJWLtz52i9NpNTF2nybjlp9X9E/1BIFmXTg3Yq1L2LK3M4Liq0fb6vUw1y/ZiS3rf71oGtDQpUDzAenlYW3s/E71/Ku1oU9drCiIM9be1suy+ROxI3cdDyJkxd7O50JmWzVrypoCko5VleMkaNaHhV8TUTsuCmpKwojWnWvFTSMEqzTJWqyVklqryhJ3uFA1CxJjiZavc6oB82D4/RAc60+8jaoe6+Re/80dHJ6DKr37oLIR7ujn5xk7UYsG0YI2a7JacVIvTz5Y8v5DrdkmgbvP+6vPr09fJqDi3eiUnff378hmnXKRmXtrZ47ED6PnqYG8GkgryUtAHI5HGg6Fg7dS7MnZ9d4uZVN9F584IWX8xLxtfgVUxFzm1swbRur/3g2/hgNnnU50hzdriUUKMgYxVjrKogK40QhSqFFiSN4syfMwqkpICScpFxoblYM1bynGa8yppXuNcypSQvlZGCQcWzTJamETJnhRT8ORAH8f1dlK/RRSFzil4w2Zo2PEPzNNQgDTEw2fG4w79fQZSQ', 7);
INSERT INTO public.node_facts VALUES (17, 9, '', 3, 1, NULL, 'models/marts/cash_movements.sql', 7);
INSERT INTO public.node_facts VALUES (18, 1, 'marketing', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (18, 2, 'model.shop.country_sales', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (18, 3, '', 3, 1, NULL, '[["country","VARCHAR",null],["customers","BIGINT",null],["revenue","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (18, 4, '', 3, 1, NULL, 'Customers and revenue by country.', 7);
INSERT INTO public.node_facts VALUES (18, 8, 'model.shop.country_sales', 3, 1, NULL, 'eJx1Ustu2zAQ/BWDp7QQHL1F+5a0RRugaIGg7cUyhBW5lIlQlEJKCdIg/x5SkRM7Dx0EcrmP2Zm5J6gHc0fW92TU8nrESnKyJm3HUS3truuXrBt9RmVBoSUBMWi70TCshrse96kurqH119fpPbAraLCan31LF+UwQA32IGLZDlvw/cAMvhCUBPtOQwW6GV1HX3rtB7Ou7aVCXjGHxEdRIRtKvXDfXBwc3E4+f1qAXbDRDl2Lxs5vdmxPlBQ4yBarG1AjTmkGb1CPWGphunZRTmhLsiyfYE4nLtvquVtJSt2YbuwX9d1+ut8Xe9TcVp32TGsH1K22OaT5qAvZPgSkM7KRGlQl3HZVD8Nuz7Y9naafHlGzfGLDoIJBdnpP+LuQjwpL4kncIbtyHHh4L2eSoQCa1mEc5phiRhMWcowZBxrTHJMkC1cphyItoAC6ioVLq1cxssg9iDCJXnxhdxBnOXF7cdmgdRKv7x+8eFrIxk9tYUAjner/0TvQ+UPhW1+4EgO3s9R6VMoFlLSDr9lsyAvj/84uv/w4uyTbwEWfeQ3I+cX3i19/pvCsrQt+/f33/Oc3st0GZHjCtnHHFpjpvAVTkSVu54iyuAYI2byVd5waW20n+B9JuT5EdeywSWZnZsN9mhu58QiE1A2a3kjtgUSeo3nKuwsGJIM8jxmjNEpXGBWJqNMkpDwlgSdo+n3AQkCiVZbWNKIZhoUQLF85hUVWs1e1b6gKSFKHEaNhQqOE0Vg4h9RRnKbJYaXbxnS3nsIoimvB0zDF2oHlGeV1XsSFyyYCRjXMYj4C/TqC0w==', 7);
INSERT INTO public.node_facts VALUES (18, 9, '', 3, 1, NULL, 'models/marts/country_sales.sql', 7);
INSERT INTO public.node_facts VALUES (19, 1, 'finance', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (19, 2, 'model.shop.daily_revenue', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (19, 3, '', 3, 1, NULL, '[["order_date","DATE",null],["orders","BIGINT",null],["revenue","DOUBLE",null],["margin","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (19, 4, '', 3, 1, NULL, 'Revenue and margin by day.', 7);
INSERT INTO public.node_facts VALUES (19, 8, 'model.shop.daily_revenue', 3, 1, NULL, 'eJxtUk1v2zAM/SuBTt1gpLblDzm3FR2GAsN26U5xYNAS5Ri1ZVeyV2RF//sk20E+mhwCmhT5Hh/fO0E16APZvJNR1a8jFrUgG9J2Apu12Xf9WkDdHAqNf1GNSDyi0XSj5lgMhx6PT21eQes+r5/3wF+gwmIpu5E2K2CAEsxZxvA9tuDmgR6MTUBTg7kxsAFVjXaia311wLxr+7pBUXDLxGWxQT7kamV/nRaoC4uG3pzg3aiGu69fVmDmolkKZmzvFpCpuMRnVUusqtVUnMNcSd21q3xaISfrfOY+RZIPxTw/J7mqdDf2q/JwxseJgD0qYYpOOfmVZW/33Z5rf5pCdh8e6XRtYaEppN236GHYH/U39xP0/YVY61kfjQ0MdaeOJ7jJ96IxJ07WPfIXu7fjdopJmESUUZ+nKZUYsiQNU+BB4nOOjFEZcpRZLCjSklIIIYAMgkAGDFPkZYTpySlmD2GcELuXqCs09uib9w93TiXryqG2ViZdWx/8Q+dJ65gGPzvFtmh4W46vxqaxiaY2g+vZbsmF4o/fnr+Tnbdkncsenn48/XqecieLPf7+8/Bzfjhf+iy388gwk93asAWuO+fSSMaUCwgYD0sAny9rOlM2Y6vMtM/Nw27OQC7IHvm4y1vHa+HeWtCt4yBrVaHuda0clcDJtuDc3NkjLIJQ0ChMRCxtwCzJlDK0L5xm098tYTwSZHFUsoDF6KdS8iSj3Jdxya8aP6nnkdD3syjLBJNJQuPI2oFmqc+Sq85riS2kkKHP44wlshQUJOcxi3hSnjdaDXT35qQvuY8synwRZTIISlYmVMQ8ck6TMDbD4or/MtCbuQ==', 7);
INSERT INTO public.node_facts VALUES (19, 9, '', 3, 1, NULL, 'models/marts/daily_revenue.sql', 7);
INSERT INTO public.node_facts VALUES (20, 0, 'pii', 3, 1, 'dbt', '', 7);
INSERT INTO public.node_facts VALUES (20, 1, 'marketing', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (20, 2, 'model.shop.dim_customers', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (20, 3, '', 3, 1, NULL, '[["customer_id","INTEGER",null],["email","VARCHAR",null],["country","VARCHAR",null],["signed_up_on","DATE",null],["marketing_opt_in","BOOLEAN",null],["last_order_date","DATE",null],["orders","BIGINT",null],["lifetime_value","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (20, 4, '', 3, 1, NULL, 'One row a customer, with their order history.', 7);
INSERT INTO public.node_facts VALUES (20, 8, 'model.shop.dim_customers', 3, 1, NULL, 'eJx9VE1v2zgQ/SsCT04huPqiROWWdINugaIBiu5e7ECgyKHNjUSpotRsNuh/36Ekx7bq1AdDGs0bvpn3hi8ETN89k+sXMhj9fYBCS3JN6kZCtbb7pl1LXRdisH1TQ2eJTzqwzdAJKPrnFg6pGDe8dq/L9JaLR76DYv7sSmJU8p6X3J5ErNhDzV093vUOyCvN7YWCFTe7ASs66Hd3sGjqVlcgC4FMMPqk+72314jonj1uvdXWePizUIHovUMp7NP3av7vqukkviEhuHLZFbd9cYz5nmgG06/ejR/HuPU9O9SrDn6AGWaQVtDrGoofvBpgOk91Te1tx/a2ZL2d+hqflJhPwNcpd9c1Q+uVz6fstuZqa7Zmoj2lvY5h/c6fInOb6yXrOb/hFVgBq0PagX9w2s0buec9HTDLTpdd2p7vtNnNz7ujclvi4MdXU4HqvX8abV61GiwivdXJDK6cVaAFI23RGGdSgxqjKzanDj3OE9NP4mfnk4efPmk6jex4VSg0TNHyfn8wsH0/6vP+zG3ryWAdVLzXjTl4+KKoZ8Atcb7cg3hEpzjax2dCRZCoRDKVS5WJiEoGMstBppEsFXCW53ESQJbJSAgah5HKo5DlQvEwooyx4Lhqds8jmhLsS+odWNya65efbh+M0jt3ao1W6DQu0n/glhpXroJfVw0hHX+at8cMVYWBCiVxmM2GnMiB2E9fvt19vPtKHvwNwSLazefvm68f/ryZYuO24H1yHrV6Z3BBh9ap6JM/br7djXEk8Ih2MruiaftCu2+39/ef726+jJ8Xrj5Fvup9++kjcprSz7zpsu//uv2M+Q8+6af5bPCx5qJr3M2SKBoLyUMmopLzQMyTdRdJNdTGjiO8aLPr5VjOSM43w+g4vKo66QA4SYIcW60d14eH8c8nCpuHru20cfRCp9589puj90maJllasijjkaBRkIhAxCUVGfGdfOPfJX3wtDCKaSZEKoSKRcQhYwmjMV0AfxURr2Mhy0DKDGIolZRUSsbjWJUL6CWlERzQjGZKgMhzqiRgFSYCtST8Gzv4hOZZHKapUEFKIwpxAIlMEs4WNd7wDHLAZVGQUJaULGZIP4tBBGG8wC+N5ZMQEp6XlEcppSpQZapiHvE4WB78hvtQUhUyiUXihEEalyFTogRFz0aHVuiaJ+fKEtvMwyhNWBKKktJIqDxF4Zx8fKj6eUf/B8eSj8g=', 7);
INSERT INTO public.node_facts VALUES (20, 9, '', 3, 1, NULL, 'models/marts/dim_customers.sql', 7);
INSERT INTO public.node_facts VALUES (21, 1, 'merchandising', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (21, 2, 'model.shop.dim_products', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (21, 3, '', 3, 1, NULL, '[["product_id","INTEGER",null],["product_name","VARCHAR",null],["category","VARCHAR",null],["price","DOUBLE",null],["cost","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (21, 4, '', 3, 1, NULL, 'One row a product.', 7);
INSERT INTO public.node_facts VALUES (21, 8, 'model.shop.dim_products', 3, 1, NULL, 'eJx9Ustu3DAM/JVAx8LY+CHJ8t7SNmgLFC0QtLlsAoOWKK8RvyLbCNIg/17K6zTeTduLQVOcIWfIJ4bt6B7Z9olNbXU/YV4ZtmVNZ7DeDPuu35iqyXvXmUmPAwuYw6GbnMZ8fOzxpZLyLTT+96S6B30HJebLqyekrIERChhWmUHvsQFPB24GQl3B8JavhraciNAj731b3TV9VaPJNc3hs1ijHs/enVnXNWc3M/8N21AwQlm15RKXf0hvmB8Ie2zNkHetN6IlKuq9W7uwhrDb54B1riI+qHNL7fMexv2LGcP5LOJ8PfrmMK3DGsaqa1/8WM03Y+ZojZunI2/03TA1frbXmKWpTaIoS2MDBtOkUFapLMy4jm2kUKKQiY2ksUqGNoo5lyYTCnlmRMqlDtXr0oY9xEIyUmWqEgdSuH169t62tip91wZGdBXt5Bf666Dt1fh2awRx8LBsop3qmhJ1NYwes9uxRZM/sIB9+fbj8tPlFbsNXh/maQJ2fXH14fPF4UlT47Kj+zxO967SvvTj95/vv14eKrthXGVuAzYelOwobEC7zp8TtyLRBiKl4wIg1IsH/nzqqWkX4XRizngoYXeeytLloKOurWeMvDVL+b90BUzGEGUisUVmEThqFcpIqzhmgbdm/vxHPPXMBCiTchGmQiciNSLhMqQ1HeP/4lDAYo5GhTYpbIQJoNFWZ2GBp9gTGwOWqTgyHAqjw4Jn2sQ8LAQBT3seeR2wlM4sTBMr0kioVIE2ihdcHUklF1334HcgY+IGLRHRSim4zISMkiTxmmGqx+V2fgNfVHuE', 7);
INSERT INTO public.node_facts VALUES (21, 9, '', 3, 1, NULL, 'models/marts/dim_products.sql', 7);
INSERT INTO public.node_facts VALUES (22, 1, 'merchandising', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (22, 2, 'model.shop.fct_order_items', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (22, 3, '', 3, 1, NULL, '[["order_item_id","INTEGER",null],["order_id","INTEGER",null],["product_id","INTEGER",null],["quantity","INTEGER",null],["revenue","DOUBLE",null],["cost","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (22, 4, '', 3, 1, NULL, 'One row for each product in an order, priced.', 7);
INSERT INTO public.node_facts VALUES (22, 8, 'model.shop.fct_order_items', 3, 1, NULL, 'eJyFU01v4zYQ/SsCT7uF6tUnJeW4aFAUKFqgaE92IIzIoc1diXJIqkEa7H/vUJbXjuKmPsjU07yZ4Zs3LwyNt8/s7oVNRj9O2GrJ7tgwSuw37jAeN0r4drQSbas9Do7FzKIbJyuw9c9HPAcTbmAIr28JRxBfYY/tEhDSEirBQwfuCnHigAOEjGB9IEKvwd1M2YPZT5QzkB9DcTEOR92jbAV1Q+iT9oeobWXn21Z4bFttfHu0WlDInCQCF33YGYc9Cr8zEf1mfHMpRFrEN768Bo92lBP1t4IfJzBe++ebYPRDtNACn3qKflwipHZinIwP3Vn8G82E/5tBjG6OD/87o+w4RLtZ0h3b0MHDXpv9ct5f67hjgXY6mi+jNu/xzuVOpPNbNDkKij5cVPi4Mx+jk6rU5NzNe2MIRsAjGuna0QQbGpofzXx77cE3pIdvMRutpgahbxXNvT2CP5y96D7NBvq0ss3m5BSLPXg9mrMdr+480+bTirpjwWIHFF/dNIQuL2cmilplHcekybFBVQpIoBJ1WUvIihJQlkVa8xrzqurSJIO6LHIh0jQveSVr5JfNcQfISs7oblLv0dEK3L18C9Y2Su9D1QE8Wk1b8Q+GLaX96fHt3hDFwtOyCGbqewJ67XzgbLfslb+J/ctvf97/fP8He4i/f1vDl+muPpztuIIX5xL60+9/ff71fgaDPa+Qh5j50x23dBxA2DGseqHKXEhIa5F1AIlY1Al73U+DWSSh3bcyUIm7DakUuRAtecSEjGkQbQl/58akc5NKDlVRZSh5g1wUmCjMqGrQbX78hywxqzPFuxRVXvOuUVmSNgmoSpQr7k3tYlYCL+paJAmqupG8U02ZFzJPVuwbAseMopOcZ1XRNHnXFBnyXJKfYMV9M4WYFVknZNnlXBaiy7DrqHbKpVwxX4+KCiakTV4mSvGKV3mTJ1UuEetrGg3Bjk9hhB1gwxvZdCU5viibqlRUq1KUSMHU+8WU/wKeKSZ3', 7);
INSERT INTO public.node_facts VALUES (22, 9, '', 3, 1, NULL, 'models/marts/fct_order_items.sql', 7);
INSERT INTO public.node_facts VALUES (23, 1, 'finance', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (23, 2, 'model.shop.fct_orders', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (23, 3, '', 3, 1, NULL, '[["order_id","INTEGER",null],["customer_id","INTEGER",null],["order_date","DATE",null],["campaign_id","INTEGER",null],["revenue","DOUBLE",null],["margin","DOUBLE",null],["paid","DOUBLE",null],["refunded","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (23, 4, '', 3, 1, NULL, 'One row for each order that was not cancelled.', 7);
INSERT INTO public.node_facts VALUES (23, 8, 'model.shop.fct_orders', 3, 1, NULL, 'eJyVVttu4zYQ/RWBL4kL1UtJlmQFbYEWDYoCRQsU2yc7EChyaKsrUQ5JNcgG++8d6hJZsjdp85BQwznkzJkzw7wQUFY/k7sX0qrysYW8FOSO1I2Aam2OzWktuc0bLUAb4hMNpmk1h9w+n2D0Q7titfuc+Z4Y/8QOkA977jC0CmZZwcyZxfAj1MwdxrR1QFaVzCxPq5g6tHicwz26K3lTn8oKRM4xBrQ+lfboeXkuCpvn3EKel8rmJ11y9Ckt1MZjxrvdKwMVcLtXHv509nV3SeeD2ftXdubGk25Ei7EtzI8tU7a0z1eN3jfeAHN4jMn7dvAQpeFNq6yLTsM/oFp49wTemM7f/d0rqZva23d07skaF5YdSnUY1od8Ss/siYP1S/V3U6q3cON1PWj88lqDTt7txMJqr1b+JfX9tSf2XKPErpG/INe09S2rHRUrT5aVBe3dPh1Bg4eBWfC+9244O9lWg7hZdRGx/4PVIFslRuz49T57YwJ7slcH3bQnr3h+Db3L3DaWVWOCXTRdklN+XXhDbVfnde42XBFXUzXdAV1Mb0m5d7sWzl5dIflCyIOVt8Y29ZWN3h17FRYAViPrBzUB+uTXc+XOjSj1wTDqFjsdOR6cecMqMBxuR6bXXWE9uizypeNYxdH5v1e1z6dX9rDu+2Eo5iDykTaktQJpvc7lfaG/ri+P6VU50OnE2Rrvux+ctBWHCufZjRuScAIlTN4oN5gVDjich7vzqXx5L8IW++eCme9ODJCHLz5pdInksCrH1gE80B7H0W4+dEP5wzSK1/301VAxWzZqnO5nVHeIbjWh9sRN7CPwT6h4l9O0JpDIMOKcbouY8TSDIIaQhnEsgoRnEZVFmMkkSaOCRokoJGVhlsZJRAMebKXYwPT8mCML44RgRqI8gEFO7l6+uJdCyfLgbq1R0LrE9+UzuFcOX6IKLl8ghGj2NLwrqq0qNFSlsQ6z25GxmAj89feP97/c/0ke/B0566XFztRMuPHzjx/ve/+plRb+Q9s45z/++um33r1vmbnN9cbcMjbAmfXBJ7bnYofLmnHduMd1I+OICxZseVgwRvnAontOq7ZWpqPrTb3dzagYYnkN4OFtOSLYDQPin58xJv7wNbHeLWmbkz4j+uzcvs06qeP/EFq4g5CMneNGYoOCxti6lAKnliH/66VGbaWJ5Mm2YIWMWChjKWTKEx4R32ml+/V1PeD5okhosQ2TOA54xiiDrcyCYLOAX4rGJxGkmzSlMQ0phEGcxtF2G8sQljdfVZZPYhoFfJsldJtEAWAHhRtO4224gF/ID1NOaJRiPwLmLDZ0k2RZiFfTBXKpUZ8kUZrwJI7SIgzpZiO4RMKKJFsA50LGooQsoBkUKKQwDArKoiLIYLPk6FLtPgmjFCeDSGOIM6xOEURYHxak51Asu26eXBcEAiLMTGacB1wC5WHAKPDMxcDayg79/y+oKcDE', 10);
INSERT INTO public.node_facts VALUES (23, 9, '', 3, 1, NULL, 'models/marts/fct_orders.sql', 7);
INSERT INTO public.node_facts VALUES (24, 1, 'logistics', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (24, 2, 'model.shop.fct_shipments', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (24, 3, '', 3, 1, NULL, '[["shipment_id","INTEGER",null],["order_id","INTEGER",null],["carrier","VARCHAR",null],["days_to_ship","BIGINT",null],["days_in_transit","BIGINT",null]]', 7);
INSERT INTO public.node_facts VALUES (24, 4, '', 3, 1, NULL, 'One row a shipment, with its durations.', 7);
INSERT INTO public.node_facts VALUES (24, 8, 'model.shop.fct_shipments', 3, 1, NULL, 'eJx9VF2vmzgQ/SuRn3YlNtcQzEfe2qpq+7IPVdWX5AoN9jhxC4basNXdq/73HZOw0Ny0PKBh7HM8Z+aYZ4Z2cE9s/8xGa76NWBnF9qztFDZbf+76rZZD5c+mb2mjZxFz6LvRSayGpx7nrZS30IbP2+09yK9wwuq6HCgpq2CAGvwq4+UZWwh84CYgNAb8HcIG7GkkxgD9Fg6WXdubBlUlqZKQxQblcLQbev4HbueI9EW3a51T6O4tSHDOoHuRD1FPJ3Z289dmQs8kJAw34DcKnnw1dFPlL+DUMPMPupngLu/MYWw1OLDekCLtunZznDp2ZFsKBjgZe7rGp6VNRxbwy6f90hn7O+RFwwV2iTejpw2bP+be/Bmmhj1a5am84BdL7aYBHdZmWbho+01+GeLjj4h1zlAF0FSaZlf1MJxnL/mHyQIPPw1+e5m1wwYG09nZTitJE2iKfgIeWbDIGeVXP7ah7CVmyDVimezyQuRxIblOyjQuVCk4BVLvdqDjLImlSHW+S1MpkxILyESRJSJBHi+u92dIRMZIlzIn9KRx//wjWNNqcwqntuQLZ8jT/2K4X+T+Bl+6niAOvl+NbMemoURj/BAwhwNbeZiwH/7+9Pbd24/sMTqweUo36at/Kfv51cc3719dsmtv0tLrD+8Is6wsjlstPkZsuOg6UNiCdF24nKkWO6mAmpfUAFxeOxLuYjO21k/S79pjPxcdbgyLFgWPvzHOfi1pfYvWBNFNn5ZLNRmPfh5OBSoScgi6NPkcXe/MdEIcpnat/Zctj1gJSux4AjlPMoSYa1XGUMeaRWFs0+sXc6HCeZpxrpIsU4oMVmc6SQXy3Q325fAiJnSeZrUQWtLpJYgyzTOe4u2x9ydM/9RcFUWyEwWhtCjjWGV1Gef1Pfg9G1BvyrTQmSy44jKFLK9zTIsE+JqBeuq678EeSmRxLWteFIpDoupE1FjzuiAiDWMzXE3+H+W/L0E=', 7);
INSERT INTO public.node_facts VALUES (24, 9, '', 3, 1, NULL, 'models/marts/fct_shipments.sql', 7);
INSERT INTO public.node_facts VALUES (25, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (25, 2, 'model.shop.int_order_payments', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (25, 3, '', 3, 1, NULL, '[["order_id",null,null],["paid",null,null],["refunded",null,null]]', 7);
INSERT INTO public.node_facts VALUES (42, 8, 'exposure.shop.month_end_close', 3, 1, NULL, 'eJxlkN1OwzAMRl8F5XoMxo+E+g48QVVFXuK2EUmcxQmjqnh3HNpJSNy5znfsU68KY8mL6lZVo7tU1M6qTuFXIq4ZjzxTOgaKZdYYrTaeGNVBZWSq2aAuS8I/eXmKEFrnP5PAfMCEeg+0ydL1cEYvn+8tfy/5u1t+Hw0R/MKOpWMxSYA1xeYbySKrrpdVFv1maoBnHegTg/wWq+H7oCi7yckMPTqPOkGZf+0E4YebNh+X4NsCNyEL160CGoqjm7Y6w1UbYVQXq/fS8I4LyqX6QUQ3ppUBTCap1cv4+mwsnN7M0xng0eyHkWuQryHuK6YK2TZU2H4QfnRxwpyya/bdqUns8TY905U3A0lC9WXX+QH4PJ8v', 7);
INSERT INTO public.node_facts VALUES (42, 9, '', 3, 1, NULL, 'models/exposures.yml', 7);
INSERT INTO public.node_facts VALUES (43, 1, 'merchandising', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (43, 2, 'exposure.shop.range_review', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (25, 8, 'model.shop.int_order_payments', 3, 1, NULL, 'eJyVUtFuozAQ/BXkl7ZSlOJgDFS6L0kqtNhrYhUMtY2qXNV/v3VC2uju+lAekL3e2Z2d2XeGLvoTe3pni7OvC7ZWsyc2ThqHbThO89a62E5eo29nOI2UHdiGeQzT4hW28TTjNZ/iDsZ0/S9mBvUCPbZrTipOUQ0ROgg3kaCOOEIqCtbRHQYL4buiA7h+oaoJ/poYqGmc7YC6VUQpRXFAFQ8uo++CtnpzuYZlvIdxWlx8yIwdIvrs/u2IHrMQIWL2K7tTMMfFo757yCBkM/wE69EsTl+x19vBGT+N2eE87YFt6RCht65fz/3ndAd2cL2fljnrTp/Uk2I4o9OhnVxyzdGYpM7+1rLbKuz5Y8Mmb6kFDC1RRXqKx6tn4ZFkRT+itkT78V+Nt6usR1QvNHRq+XVmKAuhZWV4iToHUWmOOa8116YsDFSGAlx0SpdCyq6sGyF3TYkyL0TXmEbnXysTjrArJSOy2vYYiPjT+0ey0xnbp64j8fOWluE3pg3FmbYEPQwJ4uFt9dstw0CBwYaY0vbPGxYv1dJxBOWntEuC+CkNvFa7DiBXK4+0NcMyunBu+I2gpPXFeZaE/bTl7PtZbVpIr1Metdw/U1tD9qKfvT3DeZpq7bLf35RI3DeM56C7YqdrrMqqFF2NKucCmvU9/agsS7t4hRhp6qoqduf8BisueQW5kX9Brit4hZVQqK7RvM7zWiqQArDocuxuYcTeT29JsoJDwWtBRkohRV1UQhhRIdLoBpYhrtr/AVnscwU=', 7);
INSERT INTO public.node_facts VALUES (25, 9, '', 3, 1, NULL, 'models/intermediate/int_order_payments.sql', 7);
INSERT INTO public.node_facts VALUES (26, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (26, 2, 'model.shop.int_priced_items', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (26, 3, '', 3, 1, NULL, '[["order_item_id",null,null],["order_id",null,null],["product_id",null,null],["quantity",null,null],["revenue",null,null],["cost",null,null]]', 7);
INSERT INTO public.node_facts VALUES (26, 8, 'model.shop.int_priced_items', 3, 1, NULL, 'eJyFU9tymzAQ/RVGT23HdRESCOdX7AyzkhZbLQgiQTtppv/elcF1wqStH/BqtWdv5+iFoZ/CM3t4YbN3TzM2zrIH1g8Wu328DOPe+akZgzNoGzdhH9mOBYzDHAw20/OIt2jye+jT8R3ECOYbnLFZI1Ji8lqYQEN85Ynmgj2klOA8naFzEN9P2YE/z5QzgZ9SdTP0o+sowlA7yYsdmunkM/pdQfshWAzXBDTl7p2bt84xDHY209b9NIOf3PT8rjP7lK2whKeGs89rhHXRDLOfMohZwO/oZ/xvBjPEa3z6P/k2DH12uq7qxPZkTHB2/rza5+Y+XjyxBFtM/3Vw/l+4W7kFdDtlc6Sg7MN9Cx8TZTiit7EZfJKMp00TPcfXetl0QpjN5a0Ae/y1Y0Nw1At0TUvUNSNMl5ue4hciHUOP1sGEX7YK2K+kX9B8i3OfurnbzIhCmFoLBdbIg7Smkq3NC4umEGAFVwUqUVibQ17K4iDbvITW6lwAFEYc6ruY4wWKsmLUqnVnjNT2w8uvJDbfunOq2lN3wZFQf2J6OTiSgjFAlyABfqxq9HPXkaNzcUphx8cdm5ZsyezBhCHpXLalMBZ4bQoNkJu1j6Tpbu59vBb8+66JiZvMWNrtIuq7uSg/vcc/pNLhpjz2+HeuKHMS4RVKJLxNkYiktxhsiqN5jo+UqSX1YKBon+A8rWwd4Xjc9pO2s2NKVAbygrdSqtpoWXBTtqXV6336UO5XYy0w5LlCWRGXgleoFepCqEKZDez1yAtQ57puK1SqVaaqwZAEqDzgBvhnPSssJwEZwVFVeSlK1FJrW1e23MDWN35D8bzUnB8OVYkCS1Vx3XJRCrtBLUteIKZWprXWSl4pzfGgS1sUKN/0R4sOw48knVzSwrSRdakkIQteS94qnhNVLczdtGrwN6ZpBEQ=', 7);
INSERT INTO public.node_facts VALUES (26, 9, '', 3, 1, NULL, 'models/intermediate/int_priced_items.sql', 7);
INSERT INTO public.node_facts VALUES (27, 1, 'logistics', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (27, 2, 'model.shop.late_deliveries', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (27, 3, '', 3, 1, NULL, '[["order_id","INTEGER",null],["carrier","VARCHAR",null],["days","BIGINT",null]]', 7);
INSERT INTO public.node_facts VALUES (27, 4, '', 3, 1, NULL, 'Orders that took more than five days.', 7);
INSERT INTO public.node_facts VALUES (27, 8, 'model.shop.late_deliveries', 3, 1, NULL, 'eJyFUstu2zAQ/BWD1wqO3qZ8KJAWQZpLD0HRi20IK3JlEZEohaQapEH+vUtZRhzHQXUQuAPOcnZ2XhhqZ57Z+oWNWj2OWCrJ1qzrJbZL2/TDsgWHJVXqDxqFlgXMoO1HI7B0zwMeLxOuofPlR8IA4gH2WM4XfFtCJTiowJ4gVjTYge8IxnkitArsxZYt6P1IPT350T8u+m5QLcpSkBqPYovCbfWCvt5INDRYcCgFGOpi5krCsy1dX9pGDYsvh1Lp0hnQVrkF2Ana6tr03WI7Sd2y5fagcTrVwk3sjqwkZKufGjT4v8ZfF5k3AQfU0pa99ivQpJ3m3Zz6/647270GrDdqrzS0ZU0DlwO45rgEezWpujrza3mwyCDhqtfHPVwc5oy6Zd7bBsWDHTsv8e3McizyPFqFK5mEcZrVdcjzNE2yJFthBamo47jOiypKYQWYxWmcQxJWfJWldcY5l2+RsQ3EWc5oNqn2aGnO9cur36mu1d6/2pEqoygOf9HHk4LT4sfAEMXA05wAPbYtAa2yznM2G3aMARHvfv66ub25Z7tgw+Y4EPr7+v77j+sD6tdF0Le7W7rLdruAuYOwDR07EKb3waRJEiEh4iKuAEIxj+RT2I6dtpP2z3a5Pn37LB5HZM4PC97U+whQ9o30HUjNxourld6jGYyaGkfeu1nA5cHpQlgVSRphVKR0ylMhC6o4sMA7N/0uu0OPVTmtNAGiFoASaLEikkV8Rn1vYcCSMAyTHLng1apIY5SCZ5KL+pRGo5j+yVsbFrHkKUmUFU94GteiyKuQ1/59GFs3b/gfVfOTXg==', 7);
INSERT INTO public.node_facts VALUES (27, 9, '', 3, 1, NULL, 'models/marts/late_deliveries.sql', 7);
INSERT INTO public.node_facts VALUES (28, 1, 'finance', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (28, 2, 'model.shop.monthly_revenue', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (28, 3, '', 3, 1, NULL, '[["month","TIMESTAMP",null],["revenue","DOUBLE",null],["margin_rate","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (28, 4, '', 3, 1, NULL, 'Revenue and margin rate by month.', 7);
INSERT INTO public.node_facts VALUES (28, 8, 'model.shop.monthly_revenue', 3, 1, NULL, 'eJx1U0tvnDAQ/ivIlyYS2vB+7K1Vc6jUqJWanpYIDfbAWjGGGGi0jfLfOwZWu0m2HJCZ8Ty+By8M9WgObPvCJi2fJiylYFvWdgLVZth3/abt9LhXh9LgH9QTMpcZHLrJcCzHQ4/HyxTX0C6f7wt64I/QYLlesG0pKmCECoazyMD32IJtAWYcKABKwnCxpQLdTNTTFj/Z4bxre6lQlJy2sVFUyMdCO/TQJFrWTJpffZpbfXKdzgg0pc1cOzA4c9hdrg9Te7VOmnPr+SxL+zVSXzs3H+4umdJQ30LXpmudYkZXsE2xwJpPAuQJTsEK3Zhu6p3q4PiWGexRi6HstNVFEyAiYXcuypt69vDqss5IGgyqrImFsodxf1RmuJnn3rwjcbPwZlDBKDt9FOfiuu9KC2YJ3yN/JPh2xdOZVSH6dV2LNOC5n/kiCISIq1D4EffDGFMQYeSLNK/imnsQJxVPwsqLkwgwT3MOJx8NewjihBE2IRscyBDbl1crtK5lY6e2RLKR5JG/aD1LblL40UVUYuB5tYWelKKAksNoa3a7BRpV3X+7u/11//nuJ3twd+xktK8/fn/5fjsHz7Q9Szy4bFy229GxBW46a9mojkMuwM94UAF4fMVl/ammVg8zgP8Juj0OY1bYo1FntU6Kk/+NsGNp7s6uUUvdoOmN1HYb31K1jrqIk36vWtR5FMV1LhCSJInSPBMizZhreZpfF8mgyiDN0fOzNIviPAmDTIQIEan1tvIiYy7L0E+DCLNA5DzwsipPuJf4mJ5XEx7TPVsm0wTBq0TI0zSFrOJ+BjyMa/uj1DCpcVX1H9sSl6M=', 7);
INSERT INTO public.node_facts VALUES (28, 9, '', 3, 1, NULL, 'models/marts/monthly_revenue.sql', 7);
INSERT INTO public.node_facts VALUES (29, 0, 'pii', 3, 1, 'dbt', '', 7);
INSERT INTO public.node_facts VALUES (29, 1, 'marketing', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (29, 2, 'model.shop.newsletter_audience', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (29, 3, '', 3, 1, NULL, '[["email","VARCHAR",null],["country","VARCHAR",null],["last_order_date","DATE",null]]', 7);
INSERT INTO public.node_facts VALUES (29, 4, '', 3, 1, NULL, 'Customers who agreed to email.', 7);
INSERT INTO public.node_facts VALUES (29, 8, 'model.shop.newsletter_audience', 3, 1, NULL, 'eJx1Uktv4yAQ/isVZyu1jZ+5Vd2V9lyt9hJH1hiGBBVjF7CibtX/vkMearZNfUAwZj6+x7wxtMG9svUbW6x+WbDXkq3ZOEk0K7+f5pXFgzcYAroeFqnRCmQJc+inxQnsw+uMlwaqWxjj8XbTDOIZdtifL0V4qkoIMIC/qnixxxEiKrjgqQBGg/8W1oDdLYQbAV4iCTGNszYoe0GsYhUNitDZO/oIWJvktBfTEsWfTwZ86CcnCZwoYWeVm8a77kiqY6vuxOa4k3rsxeLDNKKjSmcPe3R4RxeeMWi766c59NpGcTijlb6fbLTYEh/Ssbn29z8stn1P2OT0TlswvSIR/QxhfzHY3x853N/wYXWS7tBA0JO9eHyT/o32jkXf9iie/TJGqh97lqHgdapU3ba1qoTCpqwzLirgjcxFzfMBWlVUbSYUcEH/a5WWwNusbhTnOXyMhd9DXlaMNEq9Q0/Zrt/eY15W6V18dSTjnaa4/2IcQxoMg18HglocHM7p2sUYKhjtQ+zZbNgxYur68/D0+OvhiW2TDTtH/an6KXL6++Ph90+23SYsnOhtaDuCcFMcv0KVXEjIGkGSIRVnYXHOzDJaf1TwXbLraxIXil8JfJmhOBE03k5GCFLHiPesdeS/3R6XhCm6j2522kbOWXT0TOiGHQnjJa+GShVcqGZQXNVZkxYtcJZEM4/Lbc8SVkJV5UI0TVa0mNVcDQVPG1l8av3G2ISlqEQ5pHVdDk3ZplWbZryAQVz3kyA3HaLhjWwl0guKN5jzFtoihSJP6TWmYDHhnP4/q2iXsg==', 7);
INSERT INTO public.node_facts VALUES (29, 9, '', 3, 1, NULL, 'models/marts/newsletter_audience.sql', 7);
INSERT INTO public.node_facts VALUES (30, 1, 'finance', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (30, 2, 'model.shop.payment_mix', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (30, 3, '', 3, 1, NULL, '[["payment_method","VARCHAR",null],["payments","BIGINT",null],["amount","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (30, 4, '', 3, 1, NULL, 'Captured payments by method.', 7);
INSERT INTO public.node_facts VALUES (43, 8, 'exposure.shop.range_review', 3, 1, NULL, 'eJxdkN1OwzAMhV8F5XoajB8J9TG4narITdwuwk0yO6FME++OQwuauHPs8x0f52owFr6Y7mpqDOeKNnjTGfzMSSrjXk4p7xnihJbxI+BidoZRUmWHtlwy3oh1FGFunX9ABvcO2timzVO7BAOSPt+a+O5PvJl6kNOQgL22PGaMXmyKLWdMHsV0RzNrQWvCAaVYQSJkUeBmkjn56nQIpFT/tTOJwxQikB0Doc1QTrruh5D731Nkf5mpbQ6TOuu2q4IuxTFMa82wWKeM6WIl0gYFKahfd+z1hJVp5QyOk9bmeXx5ch4Or+5xAHhw22d5daE6x23FVPXihip77JUfg34OZw6xOR5aiE3e3DktsiZQJVQqW5xvuiGlRg==', 7);
INSERT INTO public.node_facts VALUES (43, 9, '', 3, 1, NULL, 'models/exposures.yml', 7);
INSERT INTO public.node_facts VALUES (44, 1, 'finance', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (44, 2, 'exposure.shop.revenue_dashboard', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (30, 8, 'model.shop.payment_mix', 3, 1, NULL, 'eJx9Ul1v0zAU/SuVXzZQ1MX5alKJhw0QTEIgTcBLU0U39nUSLXEy29Hopv137LTdwgrkIbq+3+fc80hQGrUj60cyyuZuxKLhZE26nmO71HU/LAfYdTan6JpfxCMKdT8qhoXZDXhMtH4JnXv+mTwAu4UKi0PQtbNeDgZK0DOPZjV24LqBMto6oG1An7RrQVaj7ecK79xQ1ndD0yIvmN3CebFFZnK5sN9zKZq6597eyfpRmvO3bxagjwn6ENJjdw6di0/RvZlLofpukU+L5mRpDQNVI6uDXRXHLjnJ5X2NChc2w+Di3eKMwWBGhfwsl5Xqx2FR7l5t5cjAASXXRS/dCaTFYXFv5vzPp5Dtk0d61dgVoC2ExW5Dpj7eQV9MBF7MaFvumVLYgml6eTzFDNFUMlmzspw4emtkt5YXt9mLTSIR+SxMk5St2KoMMaEILItKDAQIEaYrmlAe0QAzXPlBgDFwCITIQpHFQerDi1p0DUGcEIuJNxVqi2/9+OTOKkVTuamdpVI1Vg0P6FRpddPiqV5siYL7gwjk2LbW0TbauJrNhpxw/vPy5v3nyxuy9Z6DTnRX15+uv36fvPvrW9+Hbz+uvnwk261HzH7BjTU7YKrXExVxyDjQlAUlgM8O0Jwg27GTesLwj1OuZ2NOVpxENF3bKl5xl20Hb9wewsoP1aCaqQl1dB1m/Q+rR8qE85RREEmWlBHlfgwgaBkQz1E2/f5OiEdoFkdlStMY/ZUQLMlC5ou4ZK9KX7PmkYAKjFLBA98vV2UchZQFGGZ8Xmghqf7esZnSWLAg5llIAxFmUMYx9RkI20jA2JrDcX8DJxmRXQ==', 7);
INSERT INTO public.node_facts VALUES (30, 9, '', 3, 1, NULL, 'models/marts/payment_mix.sql', 7);
INSERT INTO public.node_facts VALUES (31, 1, 'merchandising', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (31, 2, 'model.shop.product_sales', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (31, 3, '', 3, 1, NULL, '[["product_name","VARCHAR",null],["category","VARCHAR",null],["units","HUGEINT",null],["revenue","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (31, 4, '', 3, 1, NULL, 'Units and revenue by product.', 7);
INSERT INTO public.node_facts VALUES (31, 8, 'model.shop.product_sales', 3, 1, NULL, 'eJx9U11P2zAU/SuRn0CKSuN8tm9sQ2PStElo7KWpohv7OvVInGAnQx3iv89Ok1EKrA+Vfe1zc849x48EVa/3ZP1IBiXvBywkJ2vStBzrhdm13aLTLR9YXxio0RCfaDTtoBkW/b7D+aqtK2jc9vR6B+wOKiymY9fSVjn0UII5qhi2wwZcP9C9A0ItwbzRsAZVDbajg967D7O26WSNvGCWiatijazPlWd/E9j8U+Fo+CdnDHqsWr2f6mZozmSPjVncD6B62e/PPTCeHU9vXl3R+BvVgOONaZ0rodvGy0dlOVnkB0njSlgKreaoixGeE4c7LNWvVqq3UVw2xcz2AJl33mCkqryzWZ7k57mqdDt0Xrn3oHbz4dih4qZolXNZ2SHZsW6OLT7ubwFHJyd8yfbJJ62WlVRQF8JOveig380pMBcj54sXli0OLmmsoZetmoPwptAXwJw4c3fI7uy4HfXnNcEIECARJRfLMkKKQmRJhoEQKIKYpknKMAggDJeClYLSMEUqAk4ztsxoyKPnvJod0DghVheXFRo7gPXjkwuVErJyX21sOrS0afyD7mXY3Nb4Oq8WouFhiqAa6toWaml6h9lsyHH8LPjn5c3H68sbsvU3ZE7fSXmMm61d336++vLtx1ibAmarn77ffvh6RbZbn/QH0hu7bIDp1r2ZSMQh4xBkjJYASzbJdU+kHhplRl3v+L9+Qek5WEebUcX2v0FZb15C56c0JuGgwmXJvmTN3W1Lf+PUCBtn1J2WylEJnBET4/en6JMUMYpExhJYiiTAVVhGDJClxHdWjH/vjNoncRyErOQ8EfFqVaZRCUm84hk7wZ76YfOShDxElpQJJDxgduY0wqjkJ8BXpvlkJShEuApEltE0C5M4RWABDY+Rdha6fXBmxksWUgZZkIkAVmGMaUlLGiS2kYCh7qe8/QUaEvKe', 7);
INSERT INTO public.node_facts VALUES (31, 9, '', 3, 1, NULL, 'models/marts/product_sales.sql', 7);
INSERT INTO public.node_facts VALUES (32, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (32, 2, 'model.shop.stg_campaigns', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (32, 3, '', 3, 1, NULL, '[["campaign_id","INTEGER",null],["campaign_name","VARCHAR",null],["channel","VARCHAR",null],["budget","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (32, 8, 'model.shop.stg_campaigns', 3, 1, NULL, 'eJx9Ustu2zAQ/BWDZ8GRKOrlW9oabYGiBYK2F9sQluRSFiJRih4N0iD/3qUkN46bxgeZmtVwZ2f2kaEduge2eWSjLe9GzEvNNqxuNFbr/ti0634ocgV1C2Vhe+axDvtm7BTmw0OLp08Jt1C718vPW1C3UGB+KtOVhGoYQEJ/hvTqiDVMF0BR2oIgqEroX7myAluMdKcr3bnWqqnbskKdK9LiUKxQDXu7ol+pV9CvTnSazptxp+dFxQFLTR3BWqyWNznqAodckVH96moV+P7ad8wZ31vTNfVqP82xZ+s96+B++v8rec/cxNii1X3eWOe1JaE02o7NXs5OE3H9POfhyWNNV5IXUOWGxstbGI4nw/urxaerF+6sZ0M6rGAoG3ty/UzdQlvOZ9RJJYWgbvuxdhqfz0zoRERZGMY8ECGm0k94KNNQ+IkOVOaLQIpUZHGmZJZJXyVByA2PBfcFaDqYs/U4Ao9iRrPpssB+IBMen1yC1pSF61rDgF1J0f9Gt4i/Srx/bTuIQ3Ytgduxqgioyn5wpN2OneVN7M9fv28/bm/YwTurTII89vP65v2n66U2536BzjkT+OHbj3dftuxw8NgwS9/RsQbVNW5NhYlCpSFIFZcAvlqGdltZjbV1k74R9+bUaF60KYuTmmmISa9bCtr9TjsCdd85MYYMwa7tSsfbBM7NpeF/nfCYwCQLMtRoUuRhkkIEWqcRWeLcnB5v2UVdJUbcgEEVBZKDn2bCxDLTlxf84ynpk7HhASBILmWA3EiQWRz4F9RL4z0WhSbmIcgQIpOFEccozbgS6pxIhnTNvQtEQaJjPwlSTEKdiVRpEWtfRU48jNWwLM4frmmimQ==', 7);
INSERT INTO public.node_facts VALUES (32, 9, '', 3, 1, NULL, 'models/staging/stg_campaigns.sql', 7);
INSERT INTO public.node_facts VALUES (33, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (33, 2, 'model.shop.stg_customers', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (33, 3, '', 3, 1, NULL, '[["customer_id","INTEGER",null],["email","VARCHAR",null],["country","VARCHAR",null],["signed_up_on","DATE",null],["marketing_opt_in","BOOLEAN",null]]', 7);
INSERT INTO public.node_facts VALUES (33, 8, 'model.shop.stg_customers', 3, 1, NULL, 'eJx9U9FumzAU/ZXIT5uEUsBAnL51W7VNmlqpmvaSVOhirhOrYKhtFnVV/33XhKhplo6HYI59r8895+SZofH2iV0+s8HoxwFLXbNL1nY1NnO37fq585tSDs53LVrHImbRdYOVWPqnHg9HCTfQhs/T4z3IB9hgedimloTW4KECd4Q4ucUWxgaw0WZDEDQa3JmWDZjNQD3D1mO4WnZtrxusS0lcAooNSr82M3p0PQM3O5TTdNEeb7od2g90pW4+hhPjatqT3RBEmb6c3hjqPfRlZyaoBfuAnliWXe9LbdZG2a6drcdh1my+ZhZ243twxHnN1ma3RYsz0/mZdqVH54MK2KOpHfUN+hsiT+Ou2F7fvfrUZz72YPcvEeusJm2gKRWNW/bgtwcD3MWk28UbteZ7gSw24HVnDi4cEZ3KpvVR6ZoFZbcoH9zQBn6vayZ4slwkCCKRKpcV51LWYqlQpLEsFOSCi2JZV1hVXC4lxwyLPK2gypY8XSxRHcVlC2leMJqt1htShQR4fgmOGqU34dYWPFpNUfiDIZi/Ne7OpYVqSKopAGZoGgIa7XwoWq3Ykf9U/f3m5/XX6zt2H63Y6Dthv67uPn+72mOT/yfocQ5o68vVz+sRPw0D7X26vf1xfXXD7u8j5vdTrWjZgrRdSHSmci5rSIQkVSCWkx4hwM3QmiDCOym4PGZ34D4O9RqrM4TecA9Joj+QrUM74rUKNBWdR9tbbQLbJFgwUXlXvogtZL4Qy5g8FjEUhSpUUggQKYuCBePPOY3pthRjHmdSLGouqSCloOSYiJPCf42IGE85FadpKopK8goyXFaxqk7vPOdWxBK1KKTMlJJFniieVEmcxnnMT4r/Y2nEirzmSohFUuUVRwBQwNMCkuMeJKjtdsFqIbJFJvIsi+sMUyggj2MJKg4iwND4Ka1/ASL30is=', 7);
INSERT INTO public.node_facts VALUES (33, 9, '', 3, 1, NULL, 'models/staging/stg_customers.sql', 7);
INSERT INTO public.node_facts VALUES (34, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (34, 2, 'model.shop.stg_order_items', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (34, 3, '', 3, 1, NULL, '[["order_item_id","INTEGER",null],["order_id","INTEGER",null],["product_id","INTEGER",null],["quantity","INTEGER",null],["discount","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (34, 8, 'model.shop.stg_order_items', 3, 1, NULL, 'eJx9U11v2yAU/SsRz1ZqbAN2HqdV06Rpk6btKYmsa8AJqo1djFd1Vf/7LondfDRrHhK4cA7nnnvyQrT17pmsXshozeOoS6PIirSd0s1y2Hf9cvC7snNKu9J43Q4kIk4P3eikLv1zr+fLWLfQhu17QA/yAXa6nC8gLVYVeKhgOKsMcq9bOFDAztgdlqAxMNwkbcDuRmQNh4/hedm1vWm0KiXqCVXdaOk3doEfoxYwLE4E2GV0PJlq87Z3nRqlPxUeR7De+Odpq8wgu9H6UqJvw+JuQeN4GQfy+WRja9e1i82hqQ1ZboiDp8Pvmf4NCQboXls1lJ0N9ltUjZ2uydHco/kIXZ63vX2NkMagOdCUNXZb9uD38wyGu8m4uyu7lkeHnG7Am87OgzjTOAGn9QX4oBUnIx+GsQ1KT2tS0URDmjOVxSyNK5YwlguAhOdMCMGoUHUicihA87TmMZNKgKaiiAHPEsbPUrOHsMf+lNnpwaMVL69hqLY2u/BqC147g3n4q0NC/xj9dCsyiEHTpgzYsWmw0JjBB9B6TS4igPiv33/df7n/SbbR29l1+RSJq4M5GlflOQhY/vzj96dv92S7jYg/9rTGZQvSdSHUWc1SqYDmMqkAYjm5ERLcjK0NFnyYhtXpsWMekeCg8qyTC/VvikOO8N/jVCBBTesgsUb/tOudCUwrGsyfZHxgHN4CnrKqyGIpaCqqokq4AJEKEgX7D1//cTciIslUrHOu4iQtVJrLKuaS1eoKe3MEESkET0SC9nFWV1VKhcy4KmR+hb4xp4ikmtNCZiyvq0znSZZSznhSVFfY98OMCK1lBrygCaeUAtRFVotKpHAORTtd9xSGzIqsYkUFKZVKa0ZloilTeYZENYyNn1L6D1fuzzI=', 7);
INSERT INTO public.node_facts VALUES (34, 9, '', 3, 1, NULL, 'models/staging/stg_order_items.sql', 7);
INSERT INTO public.node_facts VALUES (35, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (35, 2, 'model.shop.stg_orders', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (35, 3, '', 3, 1, NULL, '[["order_id","INTEGER",null],["customer_id","INTEGER",null],["order_date","DATE",null],["status","VARCHAR",null],["campaign_id","INTEGER",null]]', 7);
INSERT INTO public.node_facts VALUES (44, 8, 'exposure.shop.revenue_dashboard', 3, 1, NULL, 'eJx1kMtOxDAMRf/F69HA8JBQP4PtaBS5idtGJE7Ig5mq4t9xaEFdwM7x9bm59gLEJc3QLVDZvldS1kAHdIsh10THPIV4TPRBLJLBPPUBk4EDJMqhJk2qzJF2hEiMvnX+oiLqNxxJbSPNXboOe3LyfF0J6Wyme9RQJDZZBW5hORjK0J3BS+HWmAatm1X6NdlJPnCZ/hMjzl6uoLy9weXzACHZ0TI6NVhHKmKZJMr3fL77WTMfZ+9aKjtSLpJkEVAHHuy41gmvSgsDHVfnpOFsLiS3PV9kvZVppUedgtTwNDw/aoOnF/3QI97r7ZBGXFz1vH0xVrlGQ4U9X4QfLI+UYrLcHE8txDbe3FO45jWBTGJ1ZYvzBYV+sho=', 7);
INSERT INTO public.node_facts VALUES (44, 9, '', 3, 1, NULL, 'models/exposures.yml', 7);
INSERT INTO public.node_facts VALUES (35, 8, 'model.shop.stg_orders', 3, 1, NULL, 'eJx1U01vnDAQ/Ssrn9HGGIwht6iN2l56iKJediM0+IO1AoZgaJRG+e8dA9vdbhIOYM/wxm/eG78S7cbhhVy/ksnZp0mXVpFr0nZKN1t/6PqtH+uyG5QePInIoH03DVKX40uvj/9h3EEbtv/924N8hFqXxxwWw6iCESrwZxEvD7qFGQ21dTWGoLHgL+s14OoJC4b4UzhUdm1vG61KiSxCVDdajnu3wceqDfjNjMWOoiU4+XkXMnLyY9eeJ/sGJNbq3AmIXPWaRW7j5NeNhLYHWzsE750Zunazn5vZk+2eDPA8fxfeexJ61r12ymPtoLNDttjcjixSLiojart2+vAWIdiiFNCUBhssexgPR7H91SrT1Umc7aLHoBsYbeeOip+RWjHr+oibyaH68tFPbaB2WpOkyDMqlITc6KLKKpHHaS6UYjQtgIuqSiUvDI3jRMQplbGoIJapkTSvYs2VOhuKAzCeEexK2Vr7EXt/fQvuOWPrcGqLMg8WPf+jw+z9tvr5o7FADKq0mu2mpsFAY/0YQLsdOXqN0B8/72+/3d6Rh2hHzoy+yJw8xsTXm/vbOboYjZFfN3dfvt+sRU6Gnxd5iMi4NLTDZQty6MLUpoYnUkGcS1YBULlKEea0mVoX+v/M++vLs+bXv9EMshz5rcM8jwvei0EFNPLYBVoGBdNDP1gX2MVB7fXoj5WKCFqkKsqShIEyNDEJS3klJCNRkHp+fS4n3lgZSyU1l4olqRGUxQnkCZMX8Pea41SkOiloIaBQWRZXCXCuOH0HfWdMRApGY16IRDCALMkljQuUPteXnD90LyI0AwDNM5oLYKyosBRTQotzOGo5dM/BVV6leBFAGgaCG015ysDQ2V0DUzOuM/kXUm66TQ==', 7);
INSERT INTO public.node_facts VALUES (35, 9, '', 3, 1, NULL, 'models/staging/stg_orders.sql', 7);
INSERT INTO public.node_facts VALUES (36, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (36, 2, 'model.shop.stg_payments', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (36, 3, '', 3, 1, NULL, '[["payment_id","INTEGER",null],["order_id","INTEGER",null],["payment_method","VARCHAR",null],["amount","DOUBLE",null],["state","VARCHAR",null]]', 7);
INSERT INTO public.node_facts VALUES (36, 8, 'model.shop.stg_payments', 3, 1, NULL, 'eJx1U8tu2zAQ/BWDZ8GhRFEP39I2aAsULRC0vdiBsSSXthA9HEpqkAb59y71iB2n9kGmhjvk7OzomWHduSe2emZ9XTz0uC0MW7GqMVgu231zWLbdbnuAp4rqWhYwh23TO43b7umAcyXhNVT+9az6APoedridd+lAQg10oKA9QVq9xwoGPuyKekcQlAW0708sod71dKTfefAX66Y6FCWarSYlHsUSdbepF/QrzALaxcSmzoIRbpxBd3ytsNs3bypHZNqGqukJ017A4moRcr7kvnjEpyLS3eGmtq6pFpuhqw1bbpiDx+F/bmDDfPt4wNq026b2ttckm/pcs9HX0XTiLV+bvnsJWOMK8gXKraVeyY9uP3vfXk2eXZ06tRzNcVhCVzT1PIATaRNrWh+Zg0Qah75v+8oLPK6Z4KBDlUAilMgS1AIzrVPIklCnecohlggqlJHJVArWhrlGgXFuQOoEeZSe5GQPkUwYdWaKHbbU5er5xQ+ztsXO31qRn66gEPxFH8g/BT7+LyfEIa+m2dd9WRJQFm3nSes1O46eyF+//7z5fHPL7oI1myNwBr8NAG3+vr79+OV63BwHTuCnH78+fLsZsGHup3V3AevGfta0rEC7xqc4tlJoA2GmIwXA9eSET23ZV7Vv/3IAVvPdYwiJOwh/FXnSzKjHJ4a+Emc8l3SsvSxLfqE7uGI4MvRmT1dfMoo4RlkVxcbm0qpUS4sQpqmlIu/18LjgZsCkMDIRWSykioXOYqkjLYSWZ9yLlgdMZDaL8kzJ0Eo0KlFcapXn4dkJ53MhIo9NHHHNY4U8tyLReYh5lpwRz4cXMIyU4lHGcwmAmcg5ZrHK4Q2RrHTNox+q0mDS1MT+bJtoBUifRMitNw76spsS+Q/kCMOj', 7);
INSERT INTO public.node_facts VALUES (36, 9, '', 3, 1, NULL, 'models/staging/stg_payments.sql', 7);
INSERT INTO public.node_facts VALUES (37, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (37, 2, 'model.shop.stg_products', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (37, 3, '', 3, 1, NULL, '[["product_id","INTEGER",null],["product_name","VARCHAR",null],["category","VARCHAR",null],["price","DOUBLE",null],["cost","DOUBLE",null]]', 7);
INSERT INTO public.node_facts VALUES (37, 8, 'model.shop.stg_products', 3, 1, NULL, 'eJx9U8tu2zAQ/BWDZ8GhJEqUfEvboC1QtEDQ9mIHwvIlC9ErItUgDfrvXUpyrbzqg03u7nB3Z8aPRLdueCC7RzK21d2oi0qRHWk6peutPXb91rqy6IdOjdJZEpBB224cpC7cQ69PlRhvofHXZ9U9yFsodXHK4oMYVeBAgF1FrDzqBiY8lFVbYgjqCuzLF2toyxGf9Jk731h2TV/VWhUSJ/FRXWvpDu0GP5XagN0saNwsmMOucrVeZ/x4S06C02U3PCzXfqhwV4kk2c3FJqR0S2cghk+IzrqXFT56aM3QNZvDtOWBbA9kgPvp97TQgXg6dK9bZYuu9TK0uAbuvSczz7MIiNv+I+HmT0C6oUKeoC4M7l704I4nLezFwuHFmrntTNaga3BV154EWY22oJbzGTmNiPLIWzs2fsDzmaRGMRkKxWgM3KR5znNGIYMQlOCRTKPIZIwrKnjOudQ85lmWqVR6FI80rHxzhChJCW6mqlJb3HL3+MeL25qq9F0b1GWo0BS/tTfor0rfv+YbxCBXixfasa4xUFfWedB+T85WQPDnr9+vPl5dk5vgnJjGCcjPy+v3ny7n1MkRz8KTBTD24duPd1+u5krUfBW5CYibV9njsQE5dN7QzCSxVBBmMhIAVC4keAPXY9P6zd/WfvdknrP18DLttPIr3iajT37B/8ygPBxH2fvJDLKlByz3lbvQv7V0f4umgNCE6YxnTFGTJ0JTwXiu08yQwDM9ff2Hy4DkwFkMDBKVpEzHKc20SKXkz/CvEB4QprmQYSaY4JKzhLGcpjTn8kXvJ6rgzIpGEGJnwUIjjUo5jVmSiec9n0gXkChmDJjJ4jSPw9QwoCJRkNA1DFkcunsvKRgKsdE6YUrENOExxEJlcYQPGRhrt1jxLwrRwrU=', 7);
INSERT INTO public.node_facts VALUES (37, 9, '', 3, 1, NULL, 'models/staging/stg_products.sql', 7);
INSERT INTO public.node_facts VALUES (38, 1, 'data-platform', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (38, 2, 'model.shop.stg_shipments', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (38, 3, '', 3, 1, NULL, '[["shipment_id","INTEGER",null],["order_id","INTEGER",null],["carrier","VARCHAR",null],["shipped_on","DATE",null],["delivered_on","DATE",null]]', 7);
INSERT INTO public.node_facts VALUES (38, 8, 'model.shop.stg_shipments', 3, 1, NULL, 'eJx9U8lu2zAQ/RWDZ8ERRdGSfAvaoO2lhyDoxQ6MITm0iWgLJSVIg/57h7Icq05SH2zykTN8y/iVYd37F7Z+ZUPtHgfcOcPWrGoMlsvu0LTLrt/vuoNrK7rYsYh57JrBa9z1Ly2erhJeQxW2l9db0A+wx93pmFoSaqAHBd0M6fQBKxgbwN7Ve4KgdNB90LKEej9Qz3D0GJ7WTdW6Es1OE5eAYom639YL+jizgG5xKid10RFvvEF/3mrw3qGfduF6S/2aegJIontCP0Lb2vqmWmxH5lu23DIPz+PvG8ktCxqxxdp0VBHcrYkaidmwo3tHb6lweVZ2/ydijXekHsqdJUG7FvrDyeLuanLm6h8/lkcLPJbQu6Y++TxjN5VN61npyJJs1w/dUAWO5zWzPCm4xVjFhYFM5dxYVSQrlLpIlVFc5glahdJIIYTmWEBiklzKLBNWY6xnA3GARK4YaTNujx3pXL/+CZnV1u3DqxX06B2F/RvD6D05fP5oHqiG7JoiroeyJKB0XR+KNhs2S5iqf/y8u/l2c8vuow07JX0BT4kT+uv69sv36yN6Tp4Ovl7f3YzoPP43/D5i/VHPhpYVaN+EaU2tFNoAz3WiAN6cCMNZDlUd5P9nBtZzYhfPjhJmamZcw+jQf8Kb0IHobAI7S7ahb70bG/Pg+cTgU7/oTYpWGJEZmYAGZXWmhbCJZFHwfPz6xNSIxUWRSSkwA6OApwU3aZyBUhe1752PWKJjy3lKk5NpxZMMcq2Uzi6ffR9PxKRNOQdtc6kKkdBEailMrPOL0o8yJEsgTsGYrDArWPGVFHGOyLN0XkxW+uY5ZGuFpcfyROt4lahYWExTUCukRhaGsp8G8y8OtcBs', 7);
INSERT INTO public.node_facts VALUES (38, 9, '', 3, 1, NULL, 'models/staging/stg_shipments.sql', 7);
INSERT INTO public.node_facts VALUES (39, 1, 'data-science', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (39, 2, 'exposure.shop.churn_model', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (39, 8, 'exposure.shop.churn_model', 3, 1, NULL, 'eJxVkN1qwzAMRl9l6Lp0635g5HaPUYpRbSU1s2VXtulC2LtPXlLY7oR0vuMPL0BcZYZhgcb+2sh4BwPQV06lCe3LJeW9vTRhE5OjADsQKqmJJVPnTH9YPTHGvvnPZ7SfOJHZjt2o24BnvQ7w0dmHO7spY58dZWJXTOLejpUoMBzhF117OR+NbaWmSFLg9L2DJH7yjMGMPpDJWC/d1hPl8d6z7OfV7ycqVZ2LBm3i0U/rLHgzVjMwcAtBF8GXSvotx5M2XDN9jGgl6Qyv49uLdXh4t89nxCe7/YRTS2iRtyemhuJ6VLPHk+ZHzxNJFs/deOglNrzbJd3K2kBJbKFudX4AJVeXlQ==', 7);
INSERT INTO public.node_facts VALUES (39, 9, '', 3, 1, NULL, 'models/exposures.yml', 7);
INSERT INTO public.node_facts VALUES (40, 1, 'logistics', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (40, 2, 'exposure.shop.delivery_dashboard', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (40, 8, 'exposure.shop.delivery_dashboard', 3, 1, NULL, 'eJxtkMtOxDAMRX8FZT0aGB4S6pq/GFWRJ3E7FnnhJAxVxb/j0CB1wc6x77m+zqowFF7UsKoa6KOiJqsGhV8p5sp4zNeYjhYdfSIv2kK+XiKwVQfFmGNlg7osCXeIjAL41vkXS2DeYUbdNc1fug4u6OT51pG7Qh6zDLr53sFiwmCzjqGlDtGKcDgrL4Xb8hpgJmSdkKfIHoJpqXYCBwV1j0eCj98HFZlmCuD0RA51gnKVvb9Mvv+7LR8X71oEmjEXWbsKaGKYaN5qhps2wqghVOek4SgXlB89j3LLxrTSg+EotXqeXp6MhdOrebwAPJj+e1ZcXPWhr5irnN5QYc+j8BOFGTkxheZ4aiG6vLlzvOUtgSihutLj/AC+Ha6S', 7);
INSERT INTO public.node_facts VALUES (40, 9, '', 3, 1, NULL, 'models/exposures.yml', 7);
INSERT INTO public.node_facts VALUES (41, 1, 'marketing', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (41, 2, 'exposure.shop.growth_dashboard', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (41, 8, 'exposure.shop.growth_dashboard', 3, 1, NULL, 'eJxtkN1uwyAMhd+F66pb9yNNeYE9RFUhBxyCRgyzQV1V7d1nlkzKxe6M8XfOse8GqfLNDHfTKH42tNGbweBXydIYjzLncgycr3W2HmQeM7A3B8MoubFDW28Fd4B+ESy98w9UwH1AQLtNdG3tJhgx6fP9F9DGJrknPRYkLzZTT0rZo5jhbBYt0prRwVIgBrKMtTGJQvvf3PqaViApefk+mMwxRIJkp5jQFlDnYSXk4W8ZOd6W1N1jQKnqeFfQZZpiWGuGq3XKmIFaStpIUSrqAc8XXWNlermA46y1eZlen52H05t7GgEe3XYuryqpLbRZhKZbd1TZ80X5KVJALhypK556iG28q+vdZE2gk9BS3eL8ALVPqCg=', 7);
INSERT INTO public.node_facts VALUES (41, 9, '', 3, 1, NULL, 'models/exposures.yml', 7);
INSERT INTO public.node_facts VALUES (42, 1, 'finance', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (42, 2, 'exposure.shop.month_end_close', 3, 1, NULL, NULL, 7);
INSERT INTO public.node_facts VALUES (48, 10, '', 4, 1, NULL, '[{"run_id":"one","started":1798772244733729,"is_whole":true,"words":{"35cca4cb4767681c":[null,1798772244733729,false],"0b61f2c88592635b":[null,1798772244733729,false],"c73a4a81b23944c5":[null,1798772244733729,false]},"outputs":{}},{"run_id":"two","started":1798772244746455,"is_whole":true,"words":{"35cca4cb4767681c":[null,1798772244746455,false],"0b61f2c88592635b":[null,1798772244746455,false],"c73a4a81b23944c5":[null,1798772244746455,false]},"outputs":{}}]', 0);
INSERT INTO public.node_facts VALUES (48, 11, '', 4, 1, NULL, NULL, 12);
INSERT INTO public.nodes VALUES (1, 253402214400000000, 1, 1, 'table', NULL, NULL, NULL, NULL, 'db:s.orders', 'f1f2f6ea-16a7-5a25-aa0a-108046a13cd5', 'orderssdb', 'db.s.orders', 1);
INSERT INTO public.nodes VALUES (2, 253402214400000000, 1, 1, 'view', NULL, NULL, NULL, NULL, 'db:s.daily', '8e243ca7-f7f0-522d-bc47-badb7694652c', 'dailysdb', 'db.s.daily', 2);
INSERT INTO public.nodes VALUES (3, -62135596800000000, 1, 2, 'view', 2, NULL, NULL, NULL, 'db:s.daily', '94d9511b-11cc-55a5-a980-f4c99836fd57', 'dailysdb', 'db.s.daily', 6);
INSERT INTO public.nodes VALUES (4, 253402214400000000, 1, 1, 'dashboard', NULL, NULL, NULL, NULL, 'Sales 🧵', '28e33cf4-bbae-5ee5-8a47-f7effb7adfe1', 'sales 🧵', 'sales 🧵', 3);
INSERT INTO public.nodes VALUES (5, 253402214400000000, 1, 1, 'job', NULL, NULL, NULL, NULL, 'load', 'c5cf2a12-23c0-51cb-b31f-3ff54637608e', 'load', 'load', 4);
INSERT INTO public.nodes VALUES (6, 978307200000000, 1, 1, 'asset', NULL, NULL, NULL, NULL, 'retired', '35348e28-f049-57ea-bf48-09385412041d', 'retired', 'retired', 5);
INSERT INTO public.nodes VALUES (7, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:raw.campaigns', 'f0a5fc05-c357-58db-937f-a42115cd3935', 'campaignsrawshop', 'shop.raw.campaigns', 7);
INSERT INTO public.nodes VALUES (8, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:raw.order_items', 'ec26beb1-2334-56ed-8475-9277291c7fa0', 'order_itemsrawshop', 'shop.raw.order_items', 7);
INSERT INTO public.nodes VALUES (9, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:raw.orders', '8ddae8ea-7b1d-519d-ad20-2028d3b4d0c9', 'ordersrawshop', 'shop.raw.orders', 7);
INSERT INTO public.nodes VALUES (10, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:raw.payments', '704c6afa-7be2-5303-a6dd-23c1484860ad', 'paymentsrawshop', 'shop.raw.payments', 7);
INSERT INTO public.nodes VALUES (11, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:raw.products', '37043933-6d8f-50d7-81b4-6f58c9610a35', 'productsrawshop', 'shop.raw.products', 7);
INSERT INTO public.nodes VALUES (12, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:raw.shipments', 'd214316a-7033-5e9f-b3ac-f00e67972870', 'shipmentsrawshop', 'shop.raw.shipments', 7);
INSERT INTO public.nodes VALUES (13, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:raw.users', '7c8dd9af-fec7-56e4-aef9-5f33a4e7a12a', 'usersrawshop', 'shop.raw.users', 7);
INSERT INTO public.nodes VALUES (14, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.best_sellers', '2bbb0e22-025c-5d49-b34b-8a96baa655cb', 'best_sellersmartsshop', 'shop.marts.best_sellers', 7);
INSERT INTO public.nodes VALUES (15, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.campaign_returns', '5e4a8bcd-fedc-5c14-95de-cf25883134fe', 'campaign_returnsmartsshop', 'shop.marts.campaign_returns', 7);
INSERT INTO public.nodes VALUES (16, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.carrier_performance', '264cb820-b601-5dbe-bf15-59abcef18dfa', 'carrier_performancemartsshop', 'shop.marts.carrier_performance', 7);
INSERT INTO public.nodes VALUES (17, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.cash_movements', '0f1b8b3c-a8f9-5b12-b72e-f3661c51357d', 'cash_movementsmartsshop', 'shop.marts.cash_movements', 7);
INSERT INTO public.nodes VALUES (18, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.country_sales', '32716719-bea7-568f-8da4-0ba86043837a', 'country_salesmartsshop', 'shop.marts.country_sales', 7);
INSERT INTO public.nodes VALUES (19, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.daily_revenue', '85428fce-acd7-5753-b597-4cc9b2d3832e', 'daily_revenuemartsshop', 'shop.marts.daily_revenue', 7);
INSERT INTO public.nodes VALUES (20, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.dim_customers', '87075c3d-f248-5b03-b680-29eeebbba016', 'dim_customersmartsshop', 'shop.marts.dim_customers', 7);
INSERT INTO public.nodes VALUES (21, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.dim_products', 'a357b697-452f-5cb3-83ce-daeaf32e856d', 'dim_productsmartsshop', 'shop.marts.dim_products', 7);
INSERT INTO public.nodes VALUES (22, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.fct_order_items', '241f794f-1f41-5f7f-88d1-50597876d73b', 'fct_order_itemsmartsshop', 'shop.marts.fct_order_items', 7);
INSERT INTO public.nodes VALUES (23, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.fct_orders', '768987e1-390b-5242-b39e-f59669e249b0', 'fct_ordersmartsshop', 'shop.marts.fct_orders', 7);
INSERT INTO public.nodes VALUES (24, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.fct_shipments', '851cb7fe-6374-5de5-a2e3-f96db9580264', 'fct_shipmentsmartsshop', 'shop.marts.fct_shipments', 7);
INSERT INTO public.nodes VALUES (25, 253402300799000000, 1, 3, 'model', NULL, 'ephemeral', 'int_order_payments', 'int_order_payments', 'model.shop.int_order_payments', 'f18daa87-98c8-5523-8737-71ca51efcf22', 'model.shop.int_order_payments', 'model.shop.int_order_payments', 7);
INSERT INTO public.nodes VALUES (26, 253402300799000000, 1, 3, 'model', NULL, 'ephemeral', 'int_priced_items', 'int_priced_items', 'model.shop.int_priced_items', '0d3ea001-23d0-5f25-b924-27bc3578a43e', 'model.shop.int_priced_items', 'model.shop.int_priced_items', 7);
INSERT INTO public.nodes VALUES (27, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.late_deliveries', '8f1568ca-89a7-532a-8b5c-3a28bbe3e057', 'late_deliveriesmartsshop', 'shop.marts.late_deliveries', 7);
INSERT INTO public.nodes VALUES (28, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.monthly_revenue', 'd66d3501-e9e5-5fb5-91bb-95c80f2f8dd2', 'monthly_revenuemartsshop', 'shop.marts.monthly_revenue', 7);
INSERT INTO public.nodes VALUES (29, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.newsletter_audience', 'fd41a8dd-fcb9-583a-bd9a-617593dc4250', 'newsletter_audiencemartsshop', 'shop.marts.newsletter_audience', 7);
INSERT INTO public.nodes VALUES (30, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.payment_mix', '22d64a22-927d-5f19-9862-ce9c4b792e75', 'payment_mixmartsshop', 'shop.marts.payment_mix', 7);
INSERT INTO public.nodes VALUES (31, 253402300799000000, 1, 3, 'table', NULL, 'table', NULL, NULL, 'shop:marts.product_sales', 'fc18926a-920f-586f-8867-5444cd7d0368', 'product_salesmartsshop', 'shop.marts.product_sales', 7);
INSERT INTO public.nodes VALUES (32, 253402300799000000, 1, 3, 'view', NULL, 'view', NULL, NULL, 'shop:staging.stg_campaigns', 'b1d23eef-f3c8-5982-aec2-6a35c0ac5f74', 'stg_campaignsstagingshop', 'shop.staging.stg_campaigns', 7);
INSERT INTO public.nodes VALUES (33, 253402300799000000, 1, 3, 'view', NULL, 'view', NULL, NULL, 'shop:staging.stg_customers', '08c6d877-5912-5562-af89-69f7ebfd634a', 'stg_customersstagingshop', 'shop.staging.stg_customers', 7);
INSERT INTO public.nodes VALUES (34, 253402300799000000, 1, 3, 'view', NULL, 'view', NULL, NULL, 'shop:staging.stg_order_items', '705f68b6-a308-58cf-b04d-e3f56b019571', 'stg_order_itemsstagingshop', 'shop.staging.stg_order_items', 7);
INSERT INTO public.nodes VALUES (35, 253402300799000000, 1, 3, 'view', NULL, 'view', NULL, NULL, 'shop:staging.stg_orders', '151e24d5-3f21-548c-b359-c339dd1314f1', 'stg_ordersstagingshop', 'shop.staging.stg_orders', 7);
INSERT INTO public.nodes VALUES (36, 253402300799000000, 1, 3, 'view', NULL, 'view', NULL, NULL, 'shop:staging.stg_payments', 'fbab635c-6330-5b7d-812f-ae1f42ce45c4', 'stg_paymentsstagingshop', 'shop.staging.stg_payments', 7);
INSERT INTO public.nodes VALUES (37, 253402300799000000, 1, 3, 'view', NULL, 'view', NULL, NULL, 'shop:staging.stg_products', '80237368-f1b9-5b02-8645-9c82de4b15b6', 'stg_productsstagingshop', 'shop.staging.stg_products', 7);
INSERT INTO public.nodes VALUES (38, 253402300799000000, 1, 3, 'view', NULL, 'view', NULL, NULL, 'shop:staging.stg_shipments', 'd091dfb2-c655-5960-81f4-87acba82bb25', 'stg_shipmentsstagingshop', 'shop.staging.stg_shipments', 7);
INSERT INTO public.nodes VALUES (39, 253402300799000000, 1, 3, 'ml', NULL, NULL, 'Churn model', 'churn model', 'exposure.shop.churn_model', '2be82d07-64d7-53cf-8313-b084dfd1198a', 'exposure.shop.churn_model', 'exposure.shop.churn_model
churn model', 7);
INSERT INTO public.nodes VALUES (40, 253402300799000000, 1, 3, 'dashboard', NULL, NULL, 'Delivery times', 'delivery times', 'exposure.shop.delivery_dashboard', '7d3ed364-811b-528a-8615-919218af122d', 'exposure.shop.delivery_dashboard', 'exposure.shop.delivery_dashboard
delivery times', 7);
INSERT INTO public.nodes VALUES (41, 253402300799000000, 1, 3, 'dashboard', NULL, NULL, 'Growth', 'growth', 'exposure.shop.growth_dashboard', '83d7322a-794b-5b83-8376-990d15baead3', 'exposure.shop.growth_dashboard', 'exposure.shop.growth_dashboard', 7);
INSERT INTO public.nodes VALUES (42, 253402300799000000, 1, 3, 'analysis', NULL, NULL, 'Month-end close', 'month-end close', 'exposure.shop.month_end_close', '87763b26-8b89-5468-9dce-a1bd1b35325c', 'exposure.shop.month_end_close', 'exposure.shop.month_end_close
month-end close', 7);
INSERT INTO public.nodes VALUES (43, 253402300799000000, 1, 3, 'dashboard', NULL, NULL, 'Range review', 'range review', 'exposure.shop.range_review', '826b5cdc-e842-5a71-9782-6ae60ae4b6ac', 'exposure.shop.range_review', 'exposure.shop.range_review
range review', 7);
INSERT INTO public.nodes VALUES (44, 253402300799000000, 1, 3, 'dashboard', NULL, NULL, 'Revenue', 'revenue', 'exposure.shop.revenue_dashboard', 'd45fb677-43e0-5ff5-a182-e549ce2d64e7', 'exposure.shop.revenue_dashboard', 'exposure.shop.revenue_dashboard', 7);
INSERT INTO public.nodes VALUES (46, -62135596800000000, 1, 3, 'table', 49, NULL, NULL, NULL, 'shop:exports.prices_20260101', '5bea07f9-5201-552e-9278-1e2684b3ac89', 'prices_20260101exportsshop', 'shop.exports.prices_20260101', 13);
INSERT INTO public.nodes VALUES (47, -4609879470182639947, 1, 3, 'table', NULL, NULL, NULL, NULL, 'shop:scratch.prices', '6f436bf9-af17-5a04-bda3-a0ed8eb39101', 'pricesscratchshop', 'shop.scratch.prices', 14);
INSERT INTO public.nodes VALUES (48, 1806548244747957, 1, 4, 'job', NULL, NULL, NULL, NULL, 'nightly', 'ac5e5f39-215f-503b-b50c-d08348cd1066', 'nightly', 'nightly', 12);
INSERT INTO public.nodes VALUES (49, 1806548244747957, 1, 3, 'table', NULL, NULL, NULL, NULL, 'shop:exports.prices', '7437cbc8-000e-50ce-a5c6-9eb465aab85b', 'pricesexportsshop', 'shop.exports.prices', 13);
INSERT INTO public.past_edge_columns VALUES (3, 4, 0, 1, 3, 6, 1, '[["revenue",null,"INDIRECT"]]');
INSERT INTO public.past_edges VALUES (3, 4, 0, 1, 3, 6, 1, 253402214400000000, 1, 1798772242935792, 1798772242935792, 1, 0, 0, 1, 2);
INSERT INTO public.past_edges VALUES (21, 31, 0, 3, 7, 15, 1, 253402300799000000, 1, 1798772243704944, 1798772244408574, 0, 0, 1, 1, 2);
INSERT INTO public.past_edges VALUES (48, 46, 1, 4, 12, 13, 1, 1806548244747957, 0, 1798772244735790, 1798772244747957, 0, 0, 1, 1, 0);
INSERT INTO public.past_edges VALUES (48, 47, 1, 4, 12, 14, 1, 1806548244747957, 0, 1798772244735790, 1798772244747957, 0, 0, 1, 1, 0);
INSERT INTO public.past_node_claims VALUES (3, 1, 3, 6, 1, 253402214400000000, 2, 1798772242935792, 1798772242935792, 1);
INSERT INTO public.past_node_claims VALUES (45, 1, 8, 9, 1, 253402214400000000, 1, 1798772243774443, 1798772243774443, 1);
INSERT INTO public.past_node_claims VALUES (46, 4, 12, 13, 1, 1806548244747957, 0, 1798772244735790, 1798772244747957, 0);
INSERT INTO public.past_node_facts VALUES (23, 8, 'model.shop.fct_orders', 3, 7, 10, 1, 1, NULL, 'eJyVVttu4zYQ/RWBL4kL1UvdpQD70KJBUaBogcX2yQoEihzZ6kqUQ1IN0mD/vUNdIlv2Jt08JNRwDjlz5swwLwSkUc/k7oX0sn7soagFuSNtJ6DZ6kN33FbcFJ0SoDRxiQLd9YpDYZ6PMPuhXbLWfp75Hhn/wvZQTHv2MLQKZljJ9IlF8wO0zB7GlLFA1tRMr09rmNz3eJzFPdoredce6wZEwTEGtD7V5uA4RSFKUxTcQFHU0hRHVXP0qQ202mHauc2lhga4yaWDP4N9O1wy+GD27pWdc+NRdaLH2Fbmx55JU5vnq0bnB2eCWTzG5Pw4eYha866Xxkan4B+QPbx7Au/04G//5rJSXevkA5052eLCsH0t99N6Xyzp6ZxY2LiUf3e1fAs3XzeC5i+n1+jk3C4sbHK5cS+pH689sucWJXaN/BW5um9vWWup2DhV3RhQzu3TARQ4GJgB56Nzw9nR9ArEzWaIiH0PVkHVSzFj56/32ZsTyEku96rrj075/Br6kLnpDGvmBIdohiSX/IbwptpuTus8bNgibpZq2gOGmN6S8uh2LZxcXiH5QsiTlffadO2VjdEdexVWANYi63u5AMbkt+fKPTei1CfDrFvsdOR4cuYda0BzuJ2Z3g6Fdei6yJeOcxVn5/9f1TGfUdnTeuyHqZiTyGfakNYGKuMMLu8L/XV9ecyoyolOK85eW3XaNG/seIQjSKGLTtqRLHG04STcnc7jyxsRtto/lcr57pI7efjqkk7VSAtrCmwawAPNYR7q+sMwjj8sQ3g7zl0FDTN1J+e5fkLygBhWCyondlYfgH9BrducljWBuPIDzmlaRownGXgR+NSPIuHFPAtoVfpZFcdJUNIgFmVFmZ8lURxQj3tpJUJYHh59YH4UE8xI1HvQyMndy1f7Rsiq3ttbW5SyqvFl+Rfs+4ZvUAOXbw9CFHuaXhTZNw0amlobi9ntyFxGBP72x+f7X+8/kQd3R066aLWztBFu/PLT5/vRf2milf/UMNb5z79+/n10H5vl3Gblcm6ZpX9ifXCJGbnY4bJlXHX2WQ2rKOCCeSn3S8Yon1i0D2nTt1IPdL2pt7szKqZYXgN4eFuOCLZjgLinZ8yJP3xLrHdr2s5JPyP65NyxwQap438PStiDkIyd5abC1gSFsQ0peVYtU/7XS43aSuKKx2nJyipgfhVVokp4zAPiWq0Mv76tBzxflDEtUz+OIo9njDJIq8zzwhX8UjQuCSAJk4RG1Kfge1ESBWkaVT6sb76qLJdENPB4msU0jQMPsIP8kNMo9VfwC/lhyjENEuxHwJxFSMM4y3y8mq6Qa426JA6SmMdRkJS+T8NQ8AoJK+NsBTwXMhbFZx7NoEQh+b5XUhaUXgbhmqNLtbvEDxKcDCKJIMqwOqUXYH2Yl5xCseyqe7JdwMowZJyFYZrxSgQh1oEH2Bo2BtY3Zur//wBq/b37');
INSERT INTO public.past_nodes VALUES (3, 3, 6, 1, 253402214400000000, 2, 'view', NULL, NULL, NULL, NULL, 'db:s.daily', '94d9511b-11cc-55a5-a980-f4c99836fd57', 'dailysdb', 'db.s.daily');
INSERT INTO public.past_nodes VALUES (45, 8, 9, 1, 253402214400000000, 1, 'table', NULL, NULL, NULL, NULL, 'db:s.gone', '9eb1e407-076f-5b61-b83c-86326f490e8e', 'gonesdb', 'db.s.gone');
INSERT INTO public.past_nodes VALUES (46, 12, 13, 1, 1806548244747957, 3, 'table', NULL, NULL, NULL, NULL, 'shop:exports.prices_20260101', '5bea07f9-5201-552e-9278-1e2684b3ac89', 'prices_20260101exportsshop', 'shop.exports.prices_20260101');
INSERT INTO public.past_nodes VALUES (47, 12, 14, 1, 1806548244747957, 3, 'table', NULL, NULL, NULL, NULL, 'shop:scratch.prices', '6f436bf9-af17-5a04-bda3-a0ed8eb39101', 'pricesscratchshop', 'shop.scratch.prices');
INSERT INTO public.producers VALUES (1, 1, '14c2529eb4498c5d1ffd6915d05bf58a91bdda796af59f41d480d11c099d0479', 'api', NULL, NULL);
INSERT INTO public.producers VALUES (2, 1, '9261ceef0b969e70ac20f1510f07a1e0d8db05f20c75161a2ef43b4eba27a7aa', 'crm', NULL, NULL);
INSERT INTO public.producers VALUES (3, 1, '0eb139a36bb5086a1d3e6a381d5da6864c26cc521e6a51ad92665d5e10ae15da', 'dbt:warehouse:shop', NULL, NULL);
INSERT INTO public.producers VALUES (4, 1, 'ad42cb3be8bfc9c8e0ea022d0cf1c42b169f2b88730d75b3048f115fc653fa26', 'openlineage:airflow:nightly', NULL, NULL);
INSERT INTO public.producers VALUES (5, 1, '282e747cd3488c279a573a408c069e0902adf54ae381e84517c500349f9a040b', 'api', 1, '[["5398c018-8765-51b6-84a4-fb86c43b7287","view","db:s.daily"],null]');
INSERT INTO public.producers VALUES (6, 1, 'fc6997c82531213e7a255d837d745408bfda71ee1706f7d05f2cee73571538c4', 'openlineage:airflow:nightly', 4, '[["0c3b3787-d876-5811-8bb0-048bb43f8bbb","table","shop:exports.prices_20260101"],null]');
INSERT INTO public.producers VALUES (7, 1, 'e393301b59bfd3542238fc2a776dea32c797ab5d3d0b8ab9a246e027c15dbacd', 'openlineage:airflow:nightly', 4, '[null,["0c3b3787-d876-5811-8bb0-048bb43f8bbb","table","shop:exports.prices_20260101"]]');
INSERT INTO public.producers VALUES (8, 1, 'dd23a227d46c500ede10a6981e2311a50273a06b5c160b5c23a23fa2a690e333', 'query-log', NULL, NULL);
INSERT INTO public.resource_names VALUES (1, 'default', 1);
INSERT INTO public.resource_names VALUES (1, 'old name', 2);
INSERT INTO public.resource_names VALUES (1, 'warehouse', 3);
INSERT INTO public.resource_names VALUES (1, 'airflow', 4);
INSERT INTO public.resources VALUES (1, 1, '99d57b47-105b-5ea4-bde1-808edb1bcf7b', 1798772242899814, 'default', NULL, NULL, 1798772242966881, NULL, NULL);
INSERT INTO public.resources VALUES (2, 1, '5398c018-8765-51b6-84a4-fb86c43b7287', 1798772242935792, 'old name', NULL, 1, 1798772242935792, NULL, 1);
INSERT INTO public.resources VALUES (3, 1, '0c3b3787-d876-5811-8bb0-048bb43f8bbb', 1798772243704944, 'warehouse', NULL, NULL, 1798772243704944, NULL, NULL);
INSERT INTO public.resources VALUES (4, 1, 'c63d65f2-59a4-50f9-bc5c-d34edc98506e', 1798772244735790, 'airflow', NULL, NULL, 1798772244735790, NULL, NULL);
INSERT INTO public.rules VALUES (1, 1, '073d2885-1915-4691-a040-2d3e3fa2d21d', '{"kind":"RENAME","resource":null,"pattern":"_\\d{8}$","project_pattern":null,"dataset_pattern":null,"table_pattern":null,"replacement":"","ignores_case":false,"source":null,"destination":null,"copy":null}', 'a sample', 'root', 1798772245007790, 1798772245007790, NULL, 0);
INSERT INTO public.rules VALUES (2, 1, '07dd78c0-f4ec-4f73-894b-1fc42e34b8eb', '{"kind":"BLOCK","resource":null,"pattern":"^shop:scratch\\.","project_pattern":null,"dataset_pattern":null,"table_pattern":null,"replacement":null,"ignores_case":false,"source":null,"destination":null,"copy":null}', 'a sample', 'root', 1798772245239921, 1798772245239921, NULL, 0);
INSERT INTO public.rules VALUES (3, 1, 'd5b9bafb-6f7b-41c6-9870-275643679a7b', '{"kind":"COLLAPSE","resource":null,"pattern":"\\.stg_products$","project_pattern":null,"dataset_pattern":null,"table_pattern":null,"replacement":null,"ignores_case":false,"source":null,"destination":null,"copy":null}', 'a sample', 'root', 1798772245572792, 1798772245572792, NULL, 0);
INSERT INTO public.rules VALUES (4, 1, '0f32024c-14cf-4b30-a076-295a8dcc1348', '{"kind":"BLOCK_EDGE","resource":null,"pattern":null,"project_pattern":null,"dataset_pattern":null,"table_pattern":null,"replacement":null,"ignores_case":false,"source":["0c3b3787-d876-5811-8bb0-048bb43f8bbb","table","shop:marts.dim_products"],"destination":["0c3b3787-d876-5811-8bb0-048bb43f8bbb","table","shop:marts.product_sales"],"copy":null}', 'a sample', 'root', 1798772245849121, 1798772245849121, NULL, 0);
INSERT INTO public.runs VALUES (48, '2358e7a846d031c7cd51cfa031d1517d', 1, 4, 1798772244747957, 1798772244746455, 'two', 'FAILED', 1798772244746455, 'RUN', '', NULL, 'out of disk', NULL, NULL, NULL);
INSERT INTO public.runs VALUES (48, '744d2139106b0f4f55d2a9d932d241d2', 1, 4, 1798772244735790, 1798772244733729, 'one', 'SUCCEEDED', 1798772244733729, 'RUN', '', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.table_reads VALUES (3, 'fct_orders', '61163866eef21c901c73b76f', 1, 1798772246821436, 'shop:marts.fct_orders', 'd9f9f463211e0927f2c3ebf4', '{"":[1,null],"order_id":[1,null]}', NULL, NULL);
SELECT pg_catalog.setval('public.accounts_id_seq', 1, true);
SELECT pg_catalog.setval('public.nodes_id_seq', 49, true);
SELECT pg_catalog.setval('public.producers_id_seq', 8, true);
SELECT pg_catalog.setval('public.resources_id_seq', 4, true);
SELECT pg_catalog.setval('public.rules_id_seq', 4, true);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_name_key UNIQUE (name);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_uuid_key UNIQUE (uuid);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_secret_hash_key UNIQUE (secret_hash);
ALTER TABLE ONLY public.checks
    ADD CONSTRAINT checks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.column_links
    ADD CONSTRAINT column_links_pkey PRIMARY KEY (source_id, name, destination_id, edge_type, producer_id, output_id, place);
ALTER TABLE ONLY public.commits
    ADD CONSTRAINT commits_pkey PRIMARY KEY (account_id, number);
ALTER TABLE ONLY public.counted_queries
    ADD CONSTRAINT counted_queries_pkey PRIMARY KEY (resource_id, digest);
ALTER TABLE ONLY public.downloads
    ADD CONSTRAINT downloads_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.edge_columns
    ADD CONSTRAINT edge_columns_pkey PRIMARY KEY (source_id, destination_id, edge_type, producer_id);
ALTER TABLE ONLY public.edges
    ADD CONSTRAINT edges_pkey PRIMARY KEY (source_id, destination_id, edge_type, producer_id) INCLUDE (expire_at);
ALTER TABLE ONLY public.lineage_gql_version
    ADD CONSTRAINT lineage_gql_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.node_claims
    ADD CONSTRAINT node_claims_pkey PRIMARY KEY (node_id, producer_id);
ALTER TABLE ONLY public.node_facts
    ADD CONSTRAINT node_facts_pkey PRIMARY KEY (node_id, kind, name, producer_id);
ALTER TABLE ONLY public.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.output_columns
    ADD CONSTRAINT output_columns_pkey PRIMARY KEY (source_id, job_id, producer_id, output_id);
ALTER TABLE ONLY public.past_edge_columns
    ADD CONSTRAINT past_edge_columns_pkey PRIMARY KEY (source_id, destination_id, edge_type, producer_id, since);
ALTER TABLE ONLY public.past_edges
    ADD CONSTRAINT past_edges_pkey PRIMARY KEY (source_id, destination_id, edge_type, producer_id, since);
ALTER TABLE ONLY public.past_node_claims
    ADD CONSTRAINT past_node_claims_pkey PRIMARY KEY (node_id, producer_id, since);
ALTER TABLE ONLY public.past_node_facts
    ADD CONSTRAINT past_node_facts_pkey PRIMARY KEY (node_id, kind, name, producer_id, since);
ALTER TABLE ONLY public.past_nodes
    ADD CONSTRAINT past_nodes_pkey PRIMARY KEY (id, since);
ALTER TABLE ONLY public.past_output_columns
    ADD CONSTRAINT past_output_columns_pkey PRIMARY KEY (source_id, job_id, producer_id, output_id, since);
ALTER TABLE ONLY public.producers
    ADD CONSTRAINT producers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.resource_names
    ADD CONSTRAINT resource_names_pkey PRIMARY KEY (account_id, name);
ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rules
    ADD CONSTRAINT rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (node_id, digest);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (secret_hash);
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (account_id, name);
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (account_id, name);
ALTER TABLE ONLY public.superseded_snapshots
    ADD CONSTRAINT superseded_snapshots_pkey PRIMARY KEY (producer_id);
ALTER TABLE ONLY public.table_reads
    ADD CONSTRAINT table_reads_pkey PRIMARY KEY (resource_id, bare_name, digest);
CREATE INDEX checks_by_age ON public.checks USING btree (account_id, created_at);
CREATE INDEX commits_by_time ON public.commits USING btree (account_id, committed_at, number);
CREATE INDEX counted_queries_by_age ON public.counted_queries USING btree (account_id, recorded_at);
CREATE INDEX edges_by_expiry ON public.edges USING btree (expire_at) WHERE (expire_at < '253402127999000000'::bigint);
CREATE INDEX edges_upstream ON public.edges USING btree (destination_id, source_id, expire_at, edge_type);
CREATE INDEX node_claims_by_expiry ON public.node_claims USING btree (expire_at) WHERE (expire_at < '253402127999000000'::bigint);
CREATE INDEX node_claims_by_producer ON public.node_claims USING btree (producer_id);
CREATE INDEX node_facts_by_name ON public.node_facts USING btree (name, kind);
CREATE INDEX nodes_by_expiry ON public.nodes USING btree (account_id, expire_at) WHERE ((expire_at < '253402127999000000'::bigint) AND (merged_into IS NULL));
CREATE INDEX nodes_by_id_key ON public.nodes USING btree (account_id, id_key);
CREATE UNIQUE INDEX nodes_by_identity ON public.nodes USING btree (object_id, resource_id, object_type);
CREATE INDEX nodes_by_merge ON public.nodes USING btree (merged_into) WHERE (merged_into IS NOT NULL);
CREATE INDEX nodes_by_name_key ON public.nodes USING btree (account_id, name_key) WHERE (name_key IS NOT NULL);
CREATE UNIQUE INDEX nodes_by_uuid ON public.nodes USING btree (uuid);
CREATE INDEX nodes_search ON public.nodes USING gin (search_text public.gin_trgm_ops);
CREATE INDEX nodes_that_are_wildcards ON public.nodes USING btree (resource_id) WHERE ((substr(object_id, length(object_id)) = '*'::text) AND (merged_into IS NULL));
CREATE INDEX nodes_that_expire ON public.nodes USING btree (id, expire_at) WHERE (expire_at < '253402127999000000'::bigint);
CREATE INDEX output_columns_by_output ON public.output_columns USING btree (output_id);
CREATE INDEX past_edge_columns_by_age ON public.past_edge_columns USING btree (account_id, until);
CREATE INDEX past_edges_by_age ON public.past_edges USING btree (account_id, until);
CREATE INDEX past_edges_upstream ON public.past_edges USING btree (destination_id, source_id);
CREATE INDEX past_node_claims_by_age ON public.past_node_claims USING btree (account_id, until);
CREATE INDEX past_node_facts_by_age ON public.past_node_facts USING btree (account_id, until);
CREATE INDEX past_node_facts_by_name ON public.past_node_facts USING btree (name, kind);
CREATE INDEX past_nodes_by_age ON public.past_nodes USING btree (account_id, until);
CREATE INDEX past_nodes_by_id_key ON public.past_nodes USING btree (account_id, id_key);
CREATE INDEX past_nodes_by_merge ON public.past_nodes USING btree (merged_into);
CREATE INDEX past_nodes_by_name_key ON public.past_nodes USING btree (account_id, name_key);
CREATE INDEX past_nodes_by_uuid ON public.past_nodes USING btree (uuid);
CREATE INDEX past_output_columns_by_age ON public.past_output_columns USING btree (account_id, until);
CREATE INDEX producers_by_base ON public.producers USING btree (base_id) WHERE (base_id IS NOT NULL);
CREATE UNIQUE INDEX producers_by_digest ON public.producers USING btree (account_id, digest);
CREATE UNIQUE INDEX resources_by_uuid ON public.resources USING btree (account_id, uuid);
CREATE INDEX rules_by_account ON public.rules USING btree (account_id, removed_at);
CREATE INDEX runs_by_age ON public.runs USING btree (account_id, recorded_at);
CREATE INDEX runs_in_order ON public.runs USING btree (node_id, kind, began_at);
CREATE INDEX table_reads_by_age ON public.table_reads USING btree (account_id, recorded_at);
CREATE TRIGGER edge_columns_delete AFTER DELETE ON public.edge_columns FOR EACH ROW WHEN ((length(old.mappings) >= 4000)) EXECUTE FUNCTION public.edge_columns_delete();
CREATE TRIGGER edge_columns_insert AFTER INSERT ON public.edge_columns FOR EACH ROW WHEN ((length(new.mappings) >= 4000)) EXECUTE FUNCTION public.edge_columns_insert();
CREATE TRIGGER edge_columns_update AFTER UPDATE ON public.edge_columns FOR EACH ROW WHEN (((length(old.mappings) >= 4000) OR (length(new.mappings) >= 4000))) EXECUTE FUNCTION public.edge_columns_update();
CREATE TRIGGER output_columns_delete AFTER DELETE ON public.output_columns FOR EACH ROW WHEN ((length(old.mappings) >= 4000)) EXECUTE FUNCTION public.output_columns_delete();
CREATE TRIGGER output_columns_insert AFTER INSERT ON public.output_columns FOR EACH ROW WHEN ((length(new.mappings) >= 4000)) EXECUTE FUNCTION public.output_columns_insert();
CREATE TRIGGER output_columns_update AFTER UPDATE ON public.output_columns FOR EACH ROW WHEN (((length(old.mappings) >= 4000) OR (length(new.mappings) >= 4000))) EXECUTE FUNCTION public.output_columns_update();
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.downloads
    ADD CONSTRAINT downloads_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.producers
    ADD CONSTRAINT producers_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.resource_names
    ADD CONSTRAINT resource_names_resource_id_fkey FOREIGN KEY (resource_id) REFERENCES public.resources(id);
ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
