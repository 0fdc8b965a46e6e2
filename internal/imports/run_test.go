package imports

import (
	"io"
	"strings"
	"testing"

	"github.com/tidings/tidings/internal/lib/spreadsheet"
)

func TestWideRowsGoInSmallerBatches(t *testing.T) {
	const rows, width = 300, 30_000
	text := "id,note\n" + strings.Repeat("7,"+strings.Repeat("x", width)+"\n", rows)
	sheet, err := spreadsheet.Open(func() io.Reader { return strings.NewReader(text) }, decisions{}.hasHeader)
	if err != nil {
		t.Fatal(err)
	}
	l := layout{
		separator: ',',
		columns:   []Column{{Header: "id", Field: fieldID}, {Header: "note", Field: fieldAttribute}},
	}
	batches := make(chan batch, rows)
	r := &run{sheet: sheet, layout: l}
	if err := r.readBatches(t.Context(), 1, batches); err != nil {
		t.Fatal(err)
	}
	close(batches)
	read := 0
	for batch := range batches {
		read += len(batch.people)
		if (len(batch.people)-1)*width > batchBytes {
			t.Errorf("a batch has %d rows", len(batch.people))
		}
	}
	if read != rows {
		t.Errorf("read %d rows", read)
	}
}
