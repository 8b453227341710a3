"""What is taken for a secret, and what is not."""

import doctest
import random

import pytest

from lineage_gql import secrets
from lineage_gql.secrets import mask, mask_value

# § stands for the secret.
URLS = [
    "mysql://u:§@host",
    "postgresql+asyncpg://u@server:§@db.example:5432/shop?application_name=a@b",
    "redis://:§@cache:6379/0",
    "jdbc:mysql://u:§@db.example/a@b",
    "jdbc:oracle:thin:scott/§@//db:1521/orcl",
    "could not reach 'amqp://guest:§@broker', ask ops@example.com",
]
TEXTS = [
    *URLS,
    "sqlplus scott/§@orcl",
    "declare v_api_key constant text := '§'; begin return 1; end",
    "declare @password nvarchar(50) = N'§'",
    "declare client_secret varchar(64) default '§'",
    "create table t (password character varying(20) not null default '§'::text)",
    "alter table t alter column access_token set default '§'",
    "scott/§@db:1521/orcl",
    "root:§@tcp(db:3306)/shop",
    "jdbc:sqlserver://db:1433;user=a@b;password=§;encrypt=true",
    "sqlserver://db;password=§",
    "Driver={ODBC 18};Server=db;Uid=u;Pwd=§;",
    "Password=§;Server=db",
    "AccountName=a;AccountKey=§;EndpointSuffix=core.windows.net",
    "can't connect: host=db password='§' user=u",
    "connect(host=db, password=§)",
    "PGPASSWORD=§ psql -c 'select 1 from t'",
    "mysql --password=§ -h db",
    "https://b.s3.amazonaws.com/k?X-Amz-Credential=§&X-Amz-Signature=§&X-Amz-Expires=60",
    "https://a.blob.core.windows.net/c/f?sv=2024&sig=§",
    "https://api.example/v1?key=§&page=2",
    "https://api.example/v1?access_token=§",
    "https://hooks.slack.com/services/§",
    '{"user": "u", "password": "§", "token": "§"}',
    r'{"config": "{\"client_secret\": \"§\"}"}',
    "{'api_key': '§'}",
    "user: u\npassword: §\nport: 1",
    "Authorization: Basic §",
    "{'Authorization': 'Bearer §'}",
    "-----BEGIN RSA PRIVATE KEY-----§-----END RSA PRIVATE KEY-----",
    'spark.read.option("password", "§")',
    "select * from dblink('host=db password=§', 'select password from users') as t(password text)",
    "select * from dblink('password=''§'' host=db', 'select 1') as t(a int)",
    "select * from dblink($$host=db password=§$$, 'select 1') as t(a int)",
    "select * from openrowset('SQLNCLI', 'Server=db;Uid=u;Pwd=§;', 'select 1')",
    "select * from openrowset('SQLOLEDB', 'db';'u';'§', 'select 1')",
    "create user mapping for u server s options (user 'u', password '§')",
    'create table t using jdbc options (user "u", password "§")',
    "create table t (a int) with ('connector' = 'jdbc', 'password' = '§')",
    "copy t from 's3://b/k' access_key_id 'id' secret_access_key '§' session_token '§'",
    "copy t from 's3://b/k' credentials 'aws_access_key_id=id;aws_secret_access_key=§;token=§'",
    "copy t from 's3://b/k' master_symmetric_key '§' encrypted",
    "copy into t from 's3://b' credentials=(aws_key_id='id' aws_secret_key='§' aws_token='§')",
    "create secret s (type s3, key_id 'id', secret '§')",
    "create database scoped credential c with identity = 'u', secret = '§'",
    "create user u identified by '§'",
    "create user u identified by §;",
    "alter role u with encrypted password '§'",
    "exec sp_addlinkedsrvlogin @rmtuser = N'u', @rmtpassword = N'§'",
    "set s3_secret_access_key = '§'",
    "set fs.azure.account.key.a.dfs.core.windows.net = '§'",
    "select * from s3('https://b/k', 'id', '§', 'CSV', 'a Int8')",
    "select * from mysql('db:3306', 'shop', 'orders', 'u', '§')",
    "create database d engine = PostgreSQL('db:5432', 'shop', 'u', '§')",
    "select pgp_sym_decrypt(decode(a, 'hex'), '§'), aes_encrypt(b, '§') from t",
    "select decrypt('aes-256-cbc', a, '§') from t",
    "select a from t -- password=§",
    "set spark.hadoop.fs.s3a.secret.key=§; select a from t",
    "set password for 'u'@'h' = '§'",
    "select a from t; failed on https://b/k?X-Amz-Credential=§&X-Amz-Signature=§",
    "<password>§</password>",
    "curl -s -u user:§ https://h",
    "mysql -uroot -p§ shop",
]
INNOCENT = [
    "update t set user=u.name, password=u.pw from u",
    "update t set a=1,password=u.pw from u where user=u.name and pwd=u.pwd",
    "merge into t using u on (t.password=u.password) when matched then update set api_key=u.k",
    "update t set password = u.pw, token=u.token from u where t.password=u.password",
    'update t set "password" = "u"."pw", pwd="x" from u',
    'select password "Pass", secret as "s" from t',
    "select a from t where token = 'ETH' and has_password = 'x' and kind in ('password', 'sso')",
    "select a from t where kind = 'password' or kind = 'sso'",
    "select a from t where password = '' or name = ''",
    "select 'reset password ' || name || '!', 'password=' || pw || ' host=db', 'mysql://u:'||pw||'@db' from t",
    "select {'password': pw}, password::text, password:salt from t",
    "do $$ begin execute 'update t set password=u.pw from u'; password := x; end $$",
    "select format('password=%s', pw), aes_encrypt(a, k) from t",
    "select * from s3('https://b/k', 'CSV', 'a Int8')",
    "copy t from 's3://b/k' credentials 'aws_iam_role=arn:aws:iam::1:role/r'",
    "create user u password '{{ env_var('PW') }}'",
    "abfss://container@account.dfs.core.windows.net/a",
    "https://example.com:8443/@ada",
    "postgres://db:5432",
    "s3://b/key=1/a",
    "password: the hash of what a user typed",
    "Each user is identified by email",
]


@pytest.mark.parametrize("text", TEXTS)
def test_a_secret_is_masked_and_nothing_else(text):
    masked = text.replace("§", "***")
    assert mask(text.replace("§", "MadeUp9Secret")) == masked
    assert mask(masked) == masked


@pytest.mark.parametrize("url", URLS)
@pytest.mark.parametrize("password", ["p@ss", "a/b", "p@ss/w:rd", "a%40b", "a#b?c", "it's", "pa$$;x", "1234", "żółć"])
def test_a_url_is_the_same_whatever_its_password(url, password):
    assert mask(url.replace("§", password)) == url.replace("§", "***")


@pytest.mark.parametrize("token", ["ghp_" + "a1" * 18, "dapi" + "0f" * 16, f"eyJ{'a' * 12}.eyJ{'b' * 12}.{'c' * 30}"])
def test_a_token_is_known_by_its_shape(token):
    assert mask(f"refused {token}.") == "refused ***."


@pytest.mark.parametrize("text", INNOCENT)
def test_what_only_looks_like_a_secret_stays(text):
    assert mask(text) == text


def test_a_property_is_a_secret_by_its_name():
    given = {"db.password": "x1", "apiKey": "x1", "secret": "true", "token_type": "x1", "dsn": "a://u:x1@h"}
    assert [mask_value(*one) for one in given.items()] == ["***", "***", "true", "x1", "a://u:***@h"]


def test_masking_twice_changes_nothing_more():
    chance = random.Random(1)
    for _ in range(500):
        parts = chance.choices([*TEXTS, *INNOCENT], k=3)
        masked = mask(chance.choice([" ", ";\n", "\n"]).join(parts).replace("§", "MadeUp9Secret"))
        assert mask(masked) == masked


def test_the_examples_in_the_code_hold():
    failed, tried = doctest.testmod(secrets)
    assert (failed, tried > 0) == (0, True)
