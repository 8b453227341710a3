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
    revoked_at bigint
);
CREATE TABLE public.commits (
    account_id bigint NOT NULL,
    number bigint NOT NULL,
    committed_at bigint NOT NULL,
    key_id text COLLATE pg_catalog."C",
    label text COLLATE pg_catalog."C",
    nodes text NOT NULL COLLATE pg_catalog."C"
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
    name text NOT NULL COLLATE pg_catalog."C"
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
    removed_at bigint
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
    removed_at bigint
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
CREATE TABLE public.table_reads (
    resource_id bigint NOT NULL,
    bare_name text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    account_id bigint NOT NULL,
    recorded_at bigint NOT NULL,
    object_id text NOT NULL COLLATE pg_catalog."C",
    person text NOT NULL COLLATE pg_catalog."C",
    tallies text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.accounts ALTER COLUMN id SET DEFAULT nextval('public.accounts_id_seq'::regclass);
ALTER TABLE ONLY public.nodes ALTER COLUMN id SET DEFAULT nextval('public.nodes_id_seq'::regclass);
ALTER TABLE ONLY public.producers ALTER COLUMN id SET DEFAULT nextval('public.producers_id_seq'::regclass);
ALTER TABLE ONLY public.resources ALTER COLUMN id SET DEFAULT nextval('public.resources_id_seq'::regclass);
ALTER TABLE ONLY public.rules ALTER COLUMN id SET DEFAULT nextval('public.rules_id_seq'::regclass);
INSERT INTO public.accounts VALUES (1, '6c696e65-6167-4567-916c-000000000001', 'default', 0, NULL);
INSERT INTO public.commits VALUES (1, 1, 1798736178668823, NULL, NULL, '[1,2,3,4,5]');
INSERT INTO public.commits VALUES (1, 2, 1798736178681652, NULL, NULL, '[8,6,7]');
INSERT INTO public.commits VALUES (1, 3, 1798736178742705, NULL, NULL, '[9,10]');
INSERT INTO public.commits VALUES (1, 4, 1798736178843858, NULL, NULL, '[5,11,12,13,14]');
INSERT INTO public.commits VALUES (1, 5, 1798736178851538, NULL, NULL, '[16,15,7]');
INSERT INTO public.commits VALUES (1, 6, 1798736178917274, NULL, NULL, '[10]');
INSERT INTO public.counted_queries VALUES (1, '02b1c4b4064c46d9e19fdb61', 1, 1798736179070813, 1);
INSERT INTO public.counted_queries VALUES (5, '66bba77c48c4ee19e5340227', 1, 1798736179120529, 1);
INSERT INTO public.edge_columns VALUES (6, 7, 0, 2, '[["c","x1","RENAME"]]', 2);
INSERT INTO public.edge_columns VALUES (15, 7, 0, 5, '[["c","x2","RENAME"]]', 5);
INSERT INTO public.edges VALUES (3, 2, 1, 1, 1806512178638447, 0, 1798736178638447, 1798736178638447, 0, 0, 1, 1, 0, 1);
INSERT INTO public.edges VALUES (3, 4, 1, 1, 1806512178638447, 0, 1798736178638447, 1798736178638447, 0, 0, 1, 1, 1, 1);
INSERT INTO public.edges VALUES (1, 3, 2, 1, 1806512178638447, 0, 1798736178638447, 1798736178638447, 0, 0, 1, 1, 0, 1);
INSERT INTO public.edges VALUES (5, 3, 2, 1, 1806512178638447, 0, 1798736178638447, 1798736178638447, 0, 0, 1, 1, 0, 1);
INSERT INTO public.edges VALUES (6, 7, 0, 2, 253402214400000000, 1, 1798736178672519, 1798736178672519, 1, 0, 0, 1, 0, 2);
INSERT INTO public.edges VALUES (6, 8, 0, 2, 253402214400000000, 1, 1798736178672519, 1798736178672519, 1, 0, 0, 1, 0, 2);
INSERT INTO public.edges VALUES (13, 12, 1, 4, 1806512178815913, 0, 1798736178815913, 1798736178815913, 0, 0, 1, 1, 0, 4);
INSERT INTO public.edges VALUES (13, 14, 1, 4, 1806512178815913, 0, 1798736178815913, 1798736178815913, 0, 0, 1, 1, 1, 4);
INSERT INTO public.edges VALUES (11, 13, 2, 4, 1806512178815913, 0, 1798736178815913, 1798736178815913, 0, 0, 1, 1, 0, 4);
INSERT INTO public.edges VALUES (5, 13, 2, 4, 1806512178815913, 0, 1798736178815913, 1798736178815913, 0, 0, 1, 1, 0, 4);
INSERT INTO public.edges VALUES (15, 7, 0, 5, 253402214400000000, 1, 1798736178846915, 1798736178846915, 1, 0, 0, 1, 0, 5);
INSERT INTO public.edges VALUES (15, 16, 0, 5, 253402214400000000, 1, 1798736178846915, 1798736178846915, 1, 0, 0, 1, 0, 5);
INSERT INTO public.lineage_gql_version VALUES ('0008');
INSERT INTO public.node_claims VALUES (1, 1, 1806512178638447, 0, 1798736178638447, 1798736178638447, 0, 1);
INSERT INTO public.node_claims VALUES (2, 1, 1806512178638447, 0, 1798736178638447, 1798736178638447, 0, 1);
INSERT INTO public.node_claims VALUES (3, 1, 1806512178638447, 0, 1798736178638447, 1798736178638447, 0, 1);
INSERT INTO public.node_claims VALUES (4, 1, 1806512178638447, 0, 1798736178638447, 1798736178638447, 0, 1);
INSERT INTO public.node_claims VALUES (5, 1, 1806512178638447, 0, 1798736178638447, 1798736178638447, 0, 1);
INSERT INTO public.node_claims VALUES (6, 2, 253402214400000000, 2, 1798736178672519, 1798736178672519, 1, 2);
INSERT INTO public.node_claims VALUES (7, 2, 253402214400000000, 2, 1798736178672519, 1798736178672519, 1, 2);
INSERT INTO public.node_claims VALUES (8, 2, 253402214400000000, 2, 1798736178672519, 1798736178672519, 1, 2);
INSERT INTO public.node_claims VALUES (11, 4, 1806512178815913, 0, 1798736178815913, 1798736178815913, 0, 4);
INSERT INTO public.node_claims VALUES (12, 4, 1806512178815913, 0, 1798736178815913, 1798736178815913, 0, 4);
INSERT INTO public.node_claims VALUES (13, 4, 1806512178815913, 0, 1798736178815913, 1798736178815913, 0, 4);
INSERT INTO public.node_claims VALUES (14, 4, 1806512178815913, 0, 1798736178815913, 1798736178815913, 0, 4);
INSERT INTO public.node_claims VALUES (5, 4, 1806512178815913, 0, 1798736178815913, 1798736178815913, 0, 4);
INSERT INTO public.node_claims VALUES (15, 5, 253402214400000000, 2, 1798736178846915, 1798736178846915, 1, 5);
INSERT INTO public.node_claims VALUES (7, 5, 253402214400000000, 2, 1798736178846915, 1798736178846915, 1, 5);
INSERT INTO public.node_claims VALUES (16, 5, 253402214400000000, 2, 1798736178846915, 1798736178846915, 1, 5);
INSERT INTO public.node_claims VALUES (9, 3, 253402300799000000, 1, 1798736178724589, 1798736178901498, 0, 3);
INSERT INTO public.node_claims VALUES (10, 3, 253402300799000000, 1, 1798736178724589, 1798736178901498, 0, 3);
INSERT INTO public.node_facts VALUES (3, 13, '', 1, 1, NULL, 'copy t from ''s3://b'' secret_access_key ''zqxfirst1''', 1);
INSERT INTO public.node_facts VALUES (3, 10, '', 1, 1, NULL, '[{"run_id":"00000000-0000-4000-8000-000000000001","started":1767225600000000,"is_whole":true,"words":{"270458fab605a262":[null,1767225600000000,false],"6e2c44612fa18263":[1,1767225600000000,false],"cd2cac67f14785bd":[null,1767225600000000,false],"b042d0158631fafa":[null,1767225600000000,false]},"outputs":{}}]', 0);
INSERT INTO public.node_facts VALUES (3, 11, '', 1, 1, NULL, NULL, 1);
INSERT INTO public.node_facts VALUES (6, 0, 'password', 2, 1, NULL, 'zqxfirst1', 2);
INSERT INTO public.node_facts VALUES (6, 0, 'url', 2, 1, NULL, 'mysql://u:zqxfirst1@h:3306', 2);
INSERT INTO public.node_facts VALUES (6, 3, '', 2, 1, NULL, '[["c",null,"mysql://u:zqxfirst1@h:3306"]]', 2);
INSERT INTO public.node_facts VALUES (9, 2, 'source.p.raw', 3, 1, NULL, NULL, 3);
INSERT INTO public.node_facts VALUES (9, 3, '', 3, 1, NULL, '[["a",null,null]]', 3);
INSERT INTO public.node_facts VALUES (9, 8, 'source.p.raw', 3, 1, NULL, 'eJxdjttqAzEMRP9Fz0vItgmE/MoSFkXWbk19qy+EEPrvlbKmgbwYzRkzMw/gUPMdzg9owf40nq2BM5TYMvEu7TLeYIDMG5jrPfG/LUZAr3r7lZC+ceW5wyTIYMUrFpVGZKEv9qgBIij6ZB2bmaLRD08UFrvKmN9BM7sTmnMCnC2VZdw0AcKg8HIZoHKpRaCcHilHueGwHD/J4HiijyvinvpQbXLNh7IVLDasnFO2QQNGbe/uq+Ht0cIcb2XbJBHYXO0D/wB/am9D', 3);
INSERT INTO public.node_facts VALUES (10, 2, 'model.p.far', 3, 1, NULL, NULL, 3);
INSERT INTO public.node_facts VALUES (13, 13, '', 4, 1, NULL, 'copy t from ''s3://b'' secret_access_key ''zqxsecond2''', 4);
INSERT INTO public.node_facts VALUES (13, 10, '', 4, 1, NULL, '[{"run_id":"00000000-0000-4000-8000-000000000002","started":1767312000000000,"is_whole":true,"words":{"294134472a65db1c":[null,1767312000000000,false],"e28cac55835b62b2":[1,1767312000000000,false],"b2f3c57332006ec1":[null,1767312000000000,false],"4337826bb8dcaaab":[null,1767312000000000,false]},"outputs":{}}]', 0);
INSERT INTO public.node_facts VALUES (13, 11, '', 4, 1, NULL, NULL, 4);
INSERT INTO public.node_facts VALUES (15, 0, 'password', 5, 1, NULL, 'zqxsecond2', 5);
INSERT INTO public.node_facts VALUES (15, 0, 'url', 5, 1, NULL, 'mysql://u:zqxsecond2@h:3306', 5);
INSERT INTO public.node_facts VALUES (15, 3, '', 5, 1, NULL, '[["c",null,"mysql://u:zqxsecond2@h:3306"]]', 5);
INSERT INTO public.node_facts VALUES (10, 8, 'model.p.far', 3, 1, NULL, 'eJw1UF1rwzAM/CvCL+4glKXbYBT62F8xRlBspTX1V22HtA3575Pb7E13Ok53mgX5ku5iP4vRm+tIndFiL1zQZLdxO2ASjUiUw5gUdeUe6X/LvEdX4UsUUV3wRN1KRqY0FuwxV6gZZnUmhwwyAxVcNJZ0p9iscmRJFcAGdG+Nv2zkOeRyOEPEnKeQ9OFxvWVSweudbECu+la+AWboYUjBwTxDomEjE07ML8vzjh/MqfZzWCgZtOZBtSJHsyQWbofTGsKP1jJhTS5V8vPbiEK55NfoUKXAs/gcvj6UxvZb7XrEd7V+olaxo/MsmdllMP5EKSbjq0Fbk6zbapbClF8HWYmjLex7vEWuRBqe0aB6AhbgbxC0DXjCBHKWYvkDNN2SBQ== eJwdykEKgCAQRuGrDG7cuGjCKTpApwgXk/5CYBJhEHT5Injwbd5iUuYegxdMowwcNTJ0jKICLx1nGLcEZ+b7QGxI1HQtoKo7SBuVrYLYUYWeZB/7z1/1KuUzvEtcHQc=', 6);
INSERT INTO public.nodes VALUES (1, 1806512178638447, 1, 1, 'table', NULL, NULL, NULL, NULL, 'shop.orders', '981b4c6a-ab2e-5181-a234-95ccb6acb2e7', 'ordersshop', 'shop.orders', 1);
INSERT INTO public.nodes VALUES (2, 1806512178638447, 1, 1, 'table', NULL, NULL, NULL, NULL, 'shop.totals', '91640409-413a-5585-957b-19b0693c0e46', 'totalsshop', 'shop.totals', 1);
INSERT INTO public.nodes VALUES (3, 1806512178638447, 1, 2, 'job', NULL, NULL, NULL, NULL, 'load', '6f1471b2-694d-580e-9542-427dade352d8', 'load', 'load', 1);
INSERT INTO public.nodes VALUES (4, 1806512178638447, 1, 1, 'table', NULL, NULL, NULL, NULL, 'shop.t', '74ca6a00-cc61-5e8c-8376-57f26bc816b0', 'tshop', 'shop.t', 1);
INSERT INTO public.nodes VALUES (6, 253402214400000000, 1, 4, 'file', NULL, NULL, 'mysql://u:zqxfirst1@h:3306', 'mysql://u:zqxfirst1@h:3306', 'https://h/feed.csv?sig=zqxfirst1', '58271903-84fe-500a-af65-ea574c70c8aa', 'https://h/feed.csv?sig=zqxfirst1', 'https.//h/feed.csv?sig=zqxfirst1
mysql.//u.zqxfirst1@h.3306', 2);
INSERT INTO public.nodes VALUES (7, 253402214400000000, 1, 4, 'asset', NULL, NULL, NULL, NULL, 'report', '0e2f8de7-8fe7-595b-948e-7bdbca5937f4', 'report', 'report', 2);
INSERT INTO public.nodes VALUES (8, 253402214400000000, 1, 1, 'table', NULL, NULL, NULL, NULL, 'only1', 'e976abaa-b83d-50ef-a5dd-f461e1ee69bb', 'only1', 'only1', 2);
INSERT INTO public.nodes VALUES (9, 253402300799000000, 1, 4, 'table', NULL, NULL, NULL, NULL, 'd:s.raw', '1df770dd-ce5f-5f46-b4a2-cad730cd2469', 'rawsd', 'd.s.raw', 3);
INSERT INTO public.nodes VALUES (10, 253402300799000000, 1, 4, 'table', NULL, 'table', NULL, NULL, 'd:s.far', 'd18446a1-5e8c-59c9-9f6a-5c3e3e8af60d', 'farsd', 'd.s.far', 3);
INSERT INTO public.nodes VALUES (11, 1806512178815913, 1, 5, 'table', NULL, NULL, NULL, NULL, 'shop.orders', '5e27107d-8466-5e74-88d1-6d7157410b50', 'ordersshop', 'shop.orders', 4);
INSERT INTO public.nodes VALUES (12, 1806512178815913, 1, 5, 'table', NULL, NULL, NULL, NULL, 'shop.totals', '084dcacc-cf4e-571c-b337-fd4a5c3d6057', 'totalsshop', 'shop.totals', 4);
INSERT INTO public.nodes VALUES (13, 1806512178815913, 1, 6, 'job', NULL, NULL, NULL, NULL, 'load', '9fddba10-dfad-569b-9b2c-06f5157917b3', 'load', 'load', 4);
INSERT INTO public.nodes VALUES (14, 1806512178815913, 1, 5, 'table', NULL, NULL, NULL, NULL, 'shop.t', 'e147a5a3-3ef2-5a0c-90d6-497968639d43', 'tshop', 'shop.t', 4);
INSERT INTO public.nodes VALUES (5, 1806512178815913, 1, 3, 'file', NULL, NULL, NULL, NULL, '/', '7e2ba7bb-b821-5fe3-ab59-0e171ca3d10e', '/', '/', 1);
INSERT INTO public.nodes VALUES (15, 253402214400000000, 1, 4, 'file', NULL, NULL, 'mysql://u:zqxsecond2@h:3306', 'mysql://u:zqxsecond2@h:3306', 'https://h/feed.csv?sig=zqxsecond2', '71c17507-df53-5852-ae2d-1ec6e9ee073b', 'https://h/feed.csv?sig=zqxsecond2', 'https.//h/feed.csv?sig=zqxsecond2
mysql.//u.zqxsecond2@h.3306', 5);
INSERT INTO public.nodes VALUES (16, 253402214400000000, 1, 5, 'table', NULL, NULL, NULL, NULL, 'only2', 'bbd671b1-cc9b-5589-b6fd-891c6af81e75', 'only2', 'only2', 5);
INSERT INTO public.past_node_facts VALUES (10, 8, 'model.p.far', 3, 3, 6, 1, 1, NULL, 'eJw1UMtqw0AM/BWxF6dgQt0HlECO/YpSjLwrJ0v2Fe0aJzH592oT96YZDaMZLYpC4avaLWoK9jxRb43aKR8NuW3ajsiqVUw5TqypL9dE/1vhA/oKn6KE+oQH6lcyCWWw4IC5QiMw6yN5FJAF6OiTdWR6LWaVI0e6ALZgBmfDadMcYy77IyTMeY5s9rfzZbScS9e00KzyrnkBzDDAyNHDsgDTuGkYZ+Hv98eZMNpDreexEFt09ka1oSRzpO5SDuc1Q5icE8LZXKrk57dVhXLJz9Gj5iiz+hg/37XB7ku/DYiven1EbeImH0SyiMtow4E4sQ3VoKtJ1m014zjn50FR4uSK+H5fklQiA49oUD0BC8gzCLoWAiFDszTq/geiOZGw eJwdykEKgCAQQNGrDG7auFAcyw7QKcTFqLMIJokwCLp8Enx4mx+VC8H5irh6MpXdUjjYYEs2PiPOFpWOSavtObl0rtApC0Ojg4E6yN4YrIbGdMH0Tv88arfIMH0Enhwa');
INSERT INTO public.producers VALUES (1, 1, '22a4708a3114c8c0b538215b3a6cd2b3464aa0854bd3eec461e51eba38ed1e15', 'openlineage:jdbc:sqlserver://h;password=zqxfirst1:load');
INSERT INTO public.producers VALUES (2, 1, '24fb6c7a4168dab0b4c189902ecc85e2e32e7d1cbffe45a62eda393865928140', 'sync mysql://u:zqxfirst1@h:3306');
INSERT INTO public.producers VALUES (3, 1, '21c0bf3f775383ebe4e06a54ef6da2f9b35ea960b44dd1cd5b0ba85e923e778b', 'dbt:default:p');
INSERT INTO public.producers VALUES (4, 1, '1852164a02d0eb7bf08d3037c01005f5ecd7070aed14fbb2b7f289048c9a56cc', 'openlineage:jdbc:sqlserver://h;password=zqxsecond2:load');
INSERT INTO public.producers VALUES (5, 1, 'f3af8ca3c5720b55221eb024c65109fe6186844015b1c01adbe078a745b4f5e7', 'sync mysql://u:zqxsecond2@h:3306');
INSERT INTO public.producers VALUES (6, 1, 'dd23a227d46c500ede10a6981e2311a50273a06b5c160b5c23a23fa2a690e333', 'query-log');
INSERT INTO public.resource_names VALUES (1, 'mysql://u:zqxfirst1@h:3306', 1);
INSERT INTO public.resource_names VALUES (1, 'jdbc:sqlserver://h;password=zqxfirst1', 2);
INSERT INTO public.resource_names VALUES (1, 's3://b', 3);
INSERT INTO public.resource_names VALUES (1, 'default', 4);
INSERT INTO public.resource_names VALUES (1, 'mysql://u:zqxsecond2@h:3306', 5);
INSERT INTO public.resource_names VALUES (1, 'jdbc:sqlserver://h;password=zqxsecond2', 6);
INSERT INTO public.resource_names VALUES (1, 'postgres://u:zqxfirst1@other', 4);
INSERT INTO public.resources VALUES (1, 1, 'c495c247-141b-58be-8e22-ab7b829c5f3f', 1798736178638447, 'mysql://u:zqxfirst1@h:3306', NULL, NULL, 1798736178638447, NULL);
INSERT INTO public.resources VALUES (2, 1, '300bf677-44ef-57b2-947a-d29bd39cf4e6', 1798736178638447, 'jdbc:sqlserver://h;password=zqxfirst1', NULL, NULL, 1798736178638447, NULL);
INSERT INTO public.resources VALUES (3, 1, '1a215434-176f-527b-955c-519fabe28073', 1798736178638447, 's3://b', NULL, NULL, 1798736178638447, NULL);
INSERT INTO public.resources VALUES (4, 1, '99d57b47-105b-5ea4-bde1-808edb1bcf7b', 1798736178672519, 'default', NULL, NULL, 1798736178672519, NULL);
INSERT INTO public.resources VALUES (5, 1, '0675d44c-bf1b-55f2-980c-098463e2b4cf', 1798736178815913, 'mysql://u:zqxsecond2@h:3306', NULL, NULL, 1798736178815913, NULL);
INSERT INTO public.resources VALUES (6, 1, '5e9d3438-7b1f-535c-a5ea-c0ff247937a9', 1798736178815913, 'jdbc:sqlserver://h;password=zqxsecond2', NULL, NULL, 1798736178815913, NULL);
INSERT INTO public.rules VALUES (1, 1, '4ffacd47-b88b-4f0d-8395-d8feae0c7204', '{"kind":"BLOCK","resource":null,"pattern":"ftp://u:zqxfirst1@blocked","project_pattern":null,"dataset_pattern":null,"table_pattern":null,"replacement":null,"ignores_case":false,"source":null,"destination":null}', 'leaks ftp://u:zqxfirst1@blocked', 'root', 1798736179003001, 1798736179003001, NULL);
INSERT INTO public.runs VALUES (3, 'b69b13b51926b20d0cfe2f55fc0a2c2b', 1, 1, 1798736178638447, 1767225600000000, '00000000-0000-4000-8000-000000000001', 'FAILED', 1767225600000000, 'RUN', '', NULL, 'cannot reach mysql://u:zqxfirst1@h:3306', NULL, NULL, NULL);
INSERT INTO public.runs VALUES (13, 'dee46c6a0d274fa77a6cfb8e2635b88d', 1, 4, 1798736178815913, 1767312000000000, '00000000-0000-4000-8000-000000000002', 'FAILED', 1767312000000000, 'RUN', '', NULL, 'cannot reach mysql://u:zqxsecond2@h:3306', NULL, NULL, NULL);
INSERT INTO public.table_reads VALUES (1, 'orders', '87aa2fe9e5b447a9a2a6dc76', 1, 1798736179070813, 'shop.orders', 'd9f9f463211e0927f2c3ebf4', '{"":[1,1798736178744748],"a":[1,1798736178744748]}');
INSERT INTO public.table_reads VALUES (5, 'orders', '87aa2fe9e5b447a9a2a6dc76', 1, 1798736179120529, 'shop.orders', 'd9f9f463211e0927f2c3ebf4', '{"":[1,1798736178744748],"a":[1,1798736178744748]}');
SELECT pg_catalog.setval('public.accounts_id_seq', 1, true);
SELECT pg_catalog.setval('public.nodes_id_seq', 16, true);
SELECT pg_catalog.setval('public.producers_id_seq', 6, true);
SELECT pg_catalog.setval('public.resources_id_seq', 6, true);
SELECT pg_catalog.setval('public.rules_id_seq', 1, true);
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
ALTER TABLE ONLY public.table_reads
    ADD CONSTRAINT table_reads_pkey PRIMARY KEY (resource_id, bare_name, digest);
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
CREATE UNIQUE INDEX producers_by_digest ON public.producers USING btree (account_id, digest);
CREATE UNIQUE INDEX resources_by_uuid ON public.resources USING btree (account_id, uuid);
CREATE INDEX rules_by_account ON public.rules USING btree (account_id, removed_at);
CREATE INDEX runs_by_age ON public.runs USING btree (account_id, recorded_at);
CREATE INDEX runs_in_order ON public.runs USING btree (node_id, kind, began_at);
CREATE INDEX table_reads_by_age ON public.table_reads USING btree (account_id, recorded_at);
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
