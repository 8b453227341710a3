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
    pinned smallint NOT NULL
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
    mappings text NOT NULL COLLATE pg_catalog."C"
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
    completeness smallint NOT NULL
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
    is_custom smallint NOT NULL
);
CREATE TABLE public.node_facts (
    node_id bigint NOT NULL,
    kind smallint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    producer_id bigint NOT NULL,
    revision bigint NOT NULL,
    source text COLLATE pg_catalog."C",
    value text COLLATE pg_catalog."C"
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
    search_text text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.nodes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.nodes_id_seq OWNED BY public.nodes.id;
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
    merged_into bigint
);
CREATE SEQUENCE public.resources_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.resources_id_seq OWNED BY public.resources.id;
ALTER TABLE ONLY public.accounts ALTER COLUMN id SET DEFAULT nextval('public.accounts_id_seq'::regclass);
ALTER TABLE ONLY public.nodes ALTER COLUMN id SET DEFAULT nextval('public.nodes_id_seq'::regclass);
ALTER TABLE ONLY public.producers ALTER COLUMN id SET DEFAULT nextval('public.producers_id_seq'::regclass);
ALTER TABLE ONLY public.resources ALTER COLUMN id SET DEFAULT nextval('public.resources_id_seq'::regclass);
INSERT INTO public.accounts VALUES (1, '6c696e65-6167-4567-916c-000000000001', 'default', 0);
INSERT INTO public.api_keys VALUES ('E9NMJ1UoVrJGrGR8tAoGzdnG', 1, '70c78827d273a485f4d9dc3de5d98b5cc837748f36001d0fe3fdddbc9203ac9f', 'writer', '[]', 1798195694292729, NULL, NULL);
INSERT INTO public.edge_columns VALUES (1, 2, 0, 1, '[["total","revenue","RENAME"]]');
INSERT INTO public.edge_columns VALUES (2, 4, 0, 1, '[["revenue",null,"INDIRECT"]]');
INSERT INTO public.edges VALUES (1, 2, 0, 1, 253402214400000000, 1, 1798195688944235, 1798195688944235, 1, 0, 0, 0.9, 2);
INSERT INTO public.edges VALUES (1, 5, 2, 2, 253402214400000000, 1, 1798195688963687, 1798195688963687, 1, 0, 0, 1, 0);
INSERT INTO public.edges VALUES (1, 6, 0, 1, 978307200000000, 1, 1798195688973166, 1798195688973166, 1, 0, 0, 1, 0);
INSERT INTO public.edges VALUES (2, 4, 0, 1, 253402214400000000, 1, 1798195688956391, 1798195688956391, 1, 0, 0, 1, 2);
INSERT INTO public.lineage_gql_version VALUES ('0001');
INSERT INTO public.node_claims VALUES (1, 1, 253402214400000000, 1, 1798195688928525, 1798195688973166, 1);
INSERT INTO public.node_claims VALUES (4, 1, 253402214400000000, 2, 1798195688956391, 1798195688956391, 1);
INSERT INTO public.node_claims VALUES (6, 1, 978307200000000, 2, 1798195688973166, 1798195688973166, 1);
INSERT INTO public.node_claims VALUES (1, 2, 253402214400000000, 2, 1798195688963687, 1798195688963687, 1);
INSERT INTO public.node_claims VALUES (5, 2, 253402214400000000, 2, 1798195688963687, 1798195688963687, 1);
INSERT INTO public.node_claims VALUES (2, 1, 253402214400000000, 2, 1798195688944235, 1798195688956391, 1);
INSERT INTO public.node_facts VALUES (1, 0, 'owner', 1, 1, NULL, 'ann');
INSERT INTO public.node_facts VALUES (1, 3, '', 1, 1, NULL, '[["id",null,null],["total",null,null]]');
INSERT INTO public.nodes VALUES (1, 253402214400000000, 1, 1, 'table', NULL, NULL, NULL, NULL, 'db:s.orders', 'f1f2f6ea-16a7-5a25-aa0a-108046a13cd5', 'orderssdb', 'db.s.orders');
INSERT INTO public.nodes VALUES (4, 253402214400000000, 1, 1, 'dashboard', NULL, NULL, NULL, NULL, 'Sales 🧵', '28e33cf4-bbae-5ee5-8a47-f7effb7adfe1', 'sales 🧵', 'sales 🧵');
INSERT INTO public.nodes VALUES (5, 253402214400000000, 1, 1, 'job', NULL, NULL, NULL, NULL, 'load', 'c5cf2a12-23c0-51cb-b31f-3ff54637608e', 'load', 'load');
INSERT INTO public.nodes VALUES (6, 978307200000000, 1, 1, 'asset', NULL, NULL, NULL, NULL, 'retired', '35348e28-f049-57ea-bf48-09385412041d', 'retired', 'retired');
INSERT INTO public.nodes VALUES (2, 253402214400000000, 1, 1, 'view', NULL, NULL, NULL, NULL, 'db:s.daily', '8e243ca7-f7f0-522d-bc47-badb7694652c', 'dailysdb', 'db.s.daily');
INSERT INTO public.nodes VALUES (3, -62135596800000000, 1, 2, 'view', 2, NULL, NULL, NULL, 'db:s.daily', '94d9511b-11cc-55a5-a980-f4c99836fd57', 'dailysdb', 'db.s.daily');
INSERT INTO public.producers VALUES (1, 1, '14c2529eb4498c5d1ffd6915d05bf58a91bdda796af59f41d480d11c099d0479', 'api');
INSERT INTO public.producers VALUES (2, 1, '9261ceef0b969e70ac20f1510f07a1e0d8db05f20c75161a2ef43b4eba27a7aa', 'crm');
INSERT INTO public.resource_names VALUES (1, 'default', 1);
INSERT INTO public.resource_names VALUES (1, 'old name', 1);
INSERT INTO public.resources VALUES (2, 1, '5398c018-8765-51b6-84a4-fb86c43b7287', 1798195688956391, 'old name', NULL, 1);
INSERT INTO public.resources VALUES (1, 1, '99d57b47-105b-5ea4-bde1-808edb1bcf7b', 1798195688928525, 'default', NULL, NULL);
SELECT pg_catalog.setval('public.accounts_id_seq', 1, true);
SELECT pg_catalog.setval('public.nodes_id_seq', 6, true);
SELECT pg_catalog.setval('public.producers_id_seq', 2, true);
SELECT pg_catalog.setval('public.resources_id_seq', 2, true);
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
ALTER TABLE ONLY public.producers
    ADD CONSTRAINT producers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.resource_names
    ADD CONSTRAINT resource_names_pkey PRIMARY KEY (account_id, name);
ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (id);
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
CREATE INDEX nodes_that_expire ON public.nodes USING btree (id, expire_at) WHERE (expire_at < '253402127999000000'::bigint);
CREATE UNIQUE INDEX producers_by_digest ON public.producers USING btree (account_id, digest);
CREATE UNIQUE INDEX resources_by_uuid ON public.resources USING btree (account_id, uuid);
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
