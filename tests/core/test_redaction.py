import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex_client.protocol import CapturePassive, EndSession, Save, SavePrompt, StartSession, Update
from cortexd.core.redaction import redact

SECRET = "q7Zr2mVx9KpL4wTn8bYc"
# Put together here, so that no scanner takes this file for a leak.
TOKENS = [prefix + SECRET * 2 for prefix in ("ghp_", "github_pat_", "sk-ant-api03-", "sk-", "sk_live_", "xoxb-", "hf_")]
PLACES = [
    "export DB_PASSWORD={}",
    "API_KEY='{}' make deploy",
    '{{"auth": {{"api_key": "{}"}}}}',
    '{{\\"token\\": \\"{}\\"}}',
    "client_secret: {}",
    "postgres://app:{}@db.example/app",
    "redis://:{}@cache.example:6379",
    "https://{}@git.example/team/repo.git",
    "https://api.example/v1?page=2&access_token={}",
    'curl -H "Authorization: Bearer {}" https://api.example',
    "curl -u deploy:{} https://api.example",
    "Cookie: session={}",
    "./fetch.sh --cookie session={}",
    "curl -b 'sid={}' https://api.example",
    "mysql -u root -p{} shop",
    "vault login --token {}",
    "the password for staging is {}",
    "API_KEY_STAGING={}",
    "AWS_SECRET_ACCESS_KEY=/{}+x",
    "DB_PASSWORD='*{}'",
    'api_key: str = "{}"',
    'os.environ.get("API_KEY", "{}")',
    "- name: DB_PASSWORD\n  value: {}",
    "<password>{}</password>",
    "**Password:** {}",
    "root:{}@tcp(db:3306)/app",
    "echo {} | docker login --password-stdin",
    "gh secret set DEPLOY --body {}",
    "CREATE USER app IDENTIFIED BY '{}'",
    "-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n",
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}",
    "<PRIVATE>\n{}\n</Private>",
    "<private>a<private>b</private>{}</private>",
    "<private>never closed {}",
    *(token.replace(SECRET, "{0}") for token in TOKENS),
]


@pytest.mark.parametrize("place", PLACES)
@given(before=st.text(max_size=20), after=st.text(max_size=20))
def test_a_secret_goes_whatever_lines_surround_it(place, before, after):
    assert SECRET not in redact(f"{before}\n{place.format(SECRET)}\n{after}")


@pytest.mark.parametrize("filler", ["\n", "plain words\n", "a key word\n", "plain words ", "İ\n"])
def test_a_secret_goes_wherever_it_is_in_a_long_text_and_the_rest_stays(filler):
    for place in (*PLACES, "the token for it:\n\n{}", "{}\n\nis the token"):
        if "BEGIN" not in place and "never closed" not in place:  # These run to the end.
            alone, around = place.format(SECRET), filler * (500 // len(filler))
            assert SECRET not in redact(alone)
            assert redact(f"\n{around}\n".join([alone] * 3)) == f"\n{around}\n".join([redact(alone)] * 3)


@pytest.mark.parametrize(
    "text",
    [
        "fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "id 5f50a7c2-c598-422a-aad4-d244cf4202c7",
        "token = next_token(stream)",
        "def login(user: str, password: str) -> None:",
        "GITHUB_TOKEN=$GITHUB_TOKEN gh pr list",
        "error: token: has expired",
        "max_tokens=4096 max_token=4096",
        '"jsonwebtoken": "^9.0.2"',
        "GOOGLE_APPLICATION_CREDENTIALS=sa.json SECRET_KEY=test pytest",
        "docker run --name mysql -p3306:3306",
        "git switch sk-1234-fix-login-redirect-loop",
        "the key is set by setRuntimeApiKey in TestRunStatus_NotSetUp",
        "Strip `<private>` tags before saving.",
        "A file with -----BEGIN RSA PRIVATE" + " KEY----- in it is refused.",
        "--- PASS: TestLogin (0.01s)",
        "http://localhost:8080/users/@me",
        "git@github.com:team/repo.git",
        "pip install task-runner-with-a-long-name",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("place", ["DB_PASSWORD_ROOT={}", 'key = getenv("API_KEY", "{}")', "mongosh -p {}"])
@pytest.mark.parametrize("secret", ["hunter22", "$uper$ecret1", "9fceb02d0ae598e95dc970b74767f193"])
def test_a_secret_need_not_look_random(place, secret):
    assert redact(place.format(secret)) == place.format("[REDACTED]")


@given(st.text(st.characters()))
def test_any_text_comes_out_storable_and_stays_so(text):
    assert redact(redact(text).encode().decode()) == redact(text)


@pytest.mark.parametrize(
    "unit", ["token=$", "password ", "://a:", "sk-", "eyJ", "mysql ", "--token-", "A\n", "<private>"]
)
def test_repetitive_text_takes_no_quadratic_time(unit):
    assert redact(f"{TOKENS[0]} private key {unit * (300_000 // len(unit))}").startswith("[REDACTED]")


def test_no_field_of_a_request_reaches_a_file(box, cortex):
    token = TOKENS[0]
    saved = cortex.call(Save(*[f"word {token}"] * 5, topic_key=token))
    cortex.call(Update(saved.id, content=f"again {token}"))
    cortex.call(StartSession("s", directory=token))
    cortex.call(EndSession("s", f"<private>{SECRET}</private>"))
    cortex.call(SavePrompt(f"use {token}"))
    cortex.call(CapturePassive(f"## Key Learnings\n- The deploy needs this one: {token}"))
    assert SECRET not in box.mcp().start().call("mem_save", title=token, content="the echo is redacted too")
    assert box.files_with("The deploy needs")
    assert box.files_with(SECRET) + box.files_with(SECRET.lower()) == []


def test_no_part_of_a_transcript_reaches_a_file(box, session):
    token = TOKENS[0]
    past = session().add("user", f"Deploy with {token}")
    past.fails(f"./deploy.sh --token {SECRET}", f"error: https://ci:{SECRET}@ci.example refused")
    past.edits("deploy.sh", "KEY_FILE=a", f"API_KEY={SECRET}").edits(".env", "", f"UNTELLING={SECRET}")
    past.passes(f"./deploy.sh --token {SECRET}").passes("cat notes.txt", SECRET)
    past.fails("cat .env && npm test", f"export UNTELLING={SECRET}\n1 failed").fails("cat .env nope", SECRET)
    past.passes(f"cat > .env <<EOF\nUNTELLING={SECRET}\nEOF").passes("gh auth token", SECRET)
    past.tool("Read", {"file_path": "notes.txt"}, SECRET)
    past.fails("make", "x" * 4980 + f" {token} " + "y" * 20_000 + f" {token} " + "z" * 4970)
    box.ctl("ingest", past.add("assistant", f"Done with {token}").path)
    assert box.files_with("ci.example")
    assert box.files_with(SECRET[:8]) + box.files_with(SECRET[-8:]) + box.files_with(SECRET[:8].lower()) == []
