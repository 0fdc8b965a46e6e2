package sqldb

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidings/tidings/internal/blob"
	"github.com/tidings/tidings/internal/testkit/apitest"
)

func TestSQLiteRefusesASecondProcess(t *testing.T) {
	const variable = "SQLDB_TEST_FOLDER"
	if folder := os.Getenv(variable); folder != "" {
		openSQLite(t, folder)
		return
	}
	t.Parallel()
	folder := t.TempDir()
	first, err := OpenSQLite(t.Context(), folder)
	check(t, err)
	check(t, first.Close())
	openSQLite(t, folder) // a folder that was used before must be locked too
	second := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	second.Env = append(os.Environ(), variable+"="+folder)
	if output, err := second.CombinedOutput(); err == nil ||
		!strings.Contains(string(output), "another Tidings is using it") {
		t.Errorf("the second process ended with %v:\n%s", err, output)
	}
}

func TestSQLiteKeepsItsDataInAFolderOfAnyName(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "dữ liệu #1 100%")
	db, err := OpenSQLite(t.Context(), folder)
	check(t, err)
	_, err = db.Blobs().Ensure(t.Context(), []blob.Blob{{Name: "a", Content: []byte("kept")}})
	check(t, errors.Join(err, db.Close()))
	if err := db.Blobs().Delete(t.Context(), []string{"a"}); !errors.Is(err, errClosed) {
		t.Errorf("a write after Close gave %v", err)
	}
	_, err = os.Stat(filepath.Join(folder, "tidings.db"))
	check(t, err)
	if found, err := openSQLite(t, folder).Blobs().Get(t.Context(), []string{"a"}); string(found["a"]) != "kept" {
		t.Errorf("found %q, %v", found, err)
	}
}

func TestADatabaseOfANewerFormatIsRefused(t *testing.T) {
	folder := t.TempDir()
	db, err := OpenSQLite(t.Context(), folder)
	check(t, err)
	check(
		t,
		db.exec(t.Context(), db.statement(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, 1)`)),
	)
	check(t, db.Close())
	if _, err := OpenSQLite(t.Context(), folder); err == nil || !strings.Contains(err.Error(), "run a newer one") {
		t.Errorf("got %v", err)
	}
}

func TestTheLogIsCopiedBesideTheWriterAndStartsOver(t *testing.T) {
	t.Parallel()
	db := openSQLite(t, t.TempDir())
	checkpoints := db.engine.(*sqliteEngine).checkpoints
	const pageSize = 2048
	_, err := db.Blobs().Ensure(
		t.Context(),
		[]blob.Blob{{Name: "large", Content: make([]byte, checkpointPages*pageSize)}},
	)
	check(t, err)
	apitest.Eventually(t, "the log to start over", func() bool {
		check(t, db.SetWatermark(t.Context(), "any", time.Now()))
		logged, _, err := checkpoints.checkpoint("NOOP")
		check(t, err)
		return logged >= 0 && logged < checkpointPages
	})
}
