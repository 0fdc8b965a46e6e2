package spreadsheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tidings/tidings/internal/lib/problem"
)

// The standard reader does not do: it turns a quoted CRLF into LF, knows no lone CR, and
// after a quote that is never closed it takes every later row for a part of that cell.

// maxRowBytes also bounds how far a closing quote is looked for.
const maxRowBytes = 256 << 10

// Rows yields the rows that are not empty, and ends after an error.
func (s Sheet) Rows(separator byte) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		source := s.open()
		var more bytes.Buffer
		var text string // what is read and not yet parsed
		for number, ended := 1, false; ; number++ {
			if len(text) < maxRowBytes && !ended {
				more.Reset()
				_, err := io.CopyN(&more, source, maxRowBytes)
				ended = errors.Is(err, io.EOF)
				if err != nil && !ended {
					yield(Row{}, err)
					return
				}
				text += more.String()
			}
			if text == "" {
				return
			}
			window := text[:min(len(text), maxRowBytes)]
			row, length := parseRow(window, separator)
			row.Number, text = number, text[length:]
			if err := checkRow(row, window[:length]); err != nil {
				yield(Row{}, err)
				return
			}
			if (len(row.Cells) > 0 || row.Fault != "") && !yield(row, nil) {
				return
			}
		}
	}
}

func checkRow(row Row, raw string) error {
	switch {
	case len(raw) == maxRowBytes:
		return rowTooLong(row.Number)
	case !utf8.ValidString(raw) || strings.IndexByte(raw, 0) >= 0:
		return unreadable("row %d is not UTF-8 text", row.Number)
	case row.Number > MaxRows:
		return problem.Invalid("", "the file has more than %d rows; split it", MaxRows)
	}
	return nil
}

// Another format would not help, so this does not say to save the file again.
func rowTooLong(number int) error {
	return problem.Invalid("", "row %d is longer than %d KiB; shorten or remove it", number, maxRowBytes>>10)
}

// parseRow reads the first row of text, less its empty cells at the end, and returns the bytes that it took.
func parseRow(text string, separator byte) (row Row, length int) {
	filled := 0
	for rest := text; ; {
		cell, after, closed := parseCell(rest, separator)
		if !closed {
			_, after = cutAt(rest, '\n')
			return Row{
					Fault: fmt.Sprintf("column %d opens a quote that is not closed", len(row.Cells)+1),
				}, len(
					text,
				) - len(
					dropLineEnd(after),
				)
		}
		row.Cells = append(row.Cells, cell)
		if strings.TrimSpace(cell) != "" {
			filled = len(row.Cells)
		}
		if len(cell) > MaxCellBytes {
			row.Fault = fmt.Sprintf("column %d holds more than %d KiB", len(row.Cells), MaxCellBytes>>10)
		}
		if after == "" || after[0] != separator {
			row.Cells = row.Cells[:filled]
			if filled > MaxColumns {
				row.Fault = fmt.Sprintf("it has more than %d columns", MaxColumns)
			}
			return row, len(text) - len(dropLineEnd(after))
		}
		rest = after[1:]
	}
}

// parseCell returns a cell and what follows it. Only what is outside quotes is trimmed.
func parseCell(text string, separator byte) (cell, rest string, closed bool) {
	body, quoted := strings.CutPrefix(strings.TrimLeft(text, " "), `"`)
	if !quoted {
		cell, rest = cutAt(text, separator)
		return strings.TrimSpace(cell), rest, true
	}
	end := 0
	for ; ; end += 2 {
		next := strings.IndexByte(body[end:], '"')
		if next < 0 {
			return "", "", false
		}
		end += next
		if !strings.HasPrefix(body[end+1:], `"`) {
			break
		}
	}
	trailing, rest := cutAt(body[end+1:], separator)
	switch {
	case strings.TrimSpace(trailing) == "":
		return strings.ReplaceAll(body[:end], `""`, `"`), rest, true
	case strings.ContainsAny(body[:end], "\r\n"):
		return "", "", false // that quote opens a cell of a later row
	}
	return strings.TrimSpace(text[:len(text)-len(rest)]), rest, true // typed by hand, as in "Bo" Smith
}

// cutAt splits text before its first separator or line break.
func cutAt(text string, separator byte) (before, rest string) {
	for i := range len(text) {
		if c := text[i]; c == separator || c == '\n' || c == '\r' {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func dropLineEnd(text string) string {
	return strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
}
