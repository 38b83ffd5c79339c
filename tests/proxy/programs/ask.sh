# ask.sh [CURL OPTION...]: one model call. Like dotenv, it takes from .env only what is not set.
: "${OPENAI_BASE_URL:=$(sed -n 's/^OPENAI_BASE_URL=//p' .env)}"
curl -sS "$OPENAI_BASE_URL/chat/completions" -H "Authorization: Bearer $OPENAI_API_KEY" \
  -H 'Content-Type: application/json' "$@" -d '{"model": "gpt-4o", "stream": '"${STREAM:-false}"',
  "messages": [{"role": "system", "content": "Be brief."},
  {"role": "user", "content": "Hi from '"${SENDER:-a script}"'"}]}'
