package cli

import (
	"strings"
	"testing"
)

func TestTheExitCodeTellsAWrongCommandLineFromAFailure(t *testing.T) {
	t.Setenv("TIDINGS_KEY", "")
	t.Chdir(t.TempDir())
	for line, want := range map[string]int{
		"--version":                      0,
		"send welcome --to account:7":    1, // there is no key
		"send welcome --data @absent":    1,
		"catalog check absent":           1,
		"send welcome --too account:7":   2,
		"send welcome --to seven":        2,
		"send welcome --via-links seven": 2,
		"send welcome --source invoice":  2,
		"send welcome --data {":          2,
		"trace invoice:42 --limit 0":     2,
		"trace invoice:42 --html --json": 2,
		"serve --listen nonsense":        2,
		"import people.csv --kind dog":   2,
		"serve --roles api,postman":      2,
	} {
		if got := Main(strings.Fields(line)); got != want {
			t.Errorf("tidings %s exited with %d, want %d", line, got, want)
		}
	}
}
