package api

import (
	"io"
	"mime"
	"net/http"

	"github.com/tidings/tidings/internal/delivery"
)

// download is an answer that is a stored file.
type download delivery.File

func (d download) respond(w http.ResponseWriter) {
	offerFile(w, d.ContentType, d.Filename)
	_, _ = w.Write(d.Content) // it fails only when the caller has gone
}

// sheet is an answer that is a CSV, written as it is read.
type sheet struct {
	filename string
	write    func(io.Writer) error
}

func (s *server) writeSheet(w http.ResponseWriter, r *http.Request, answer sheet) {
	offerFile(w, "text/csv; charset=utf-8", answer.filename)
	if err := answer.write(w); err != nil {
		if r.Context().Err() == nil {
			s.Log.Error("a download was cut short", "route", r.Pattern, "error", err)
		}
		panic(http.ErrAbortHandler) // so that a part cannot be taken for the whole
	}
}

func offerFile(w http.ResponseWriter, contentType, filename string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
	w.Header().Set("X-Content-Type-Options", "nosniff")
}
