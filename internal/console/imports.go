package console

import (
	"cmp"
	"context"
	"strings"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/imports"
	"github.com/tidings/tidings/internal/login"
	"github.com/tidings/tidings/internal/problem"
	spreadsheet "github.com/tidings/tidings/internal/table"
)

func (s *Console) importRoutes() {
	s.page("/people/import", login.Operator, showUpload)
	s.add("POST /people/import", route{role: login.Operator, handler: previewImport, again: showUpload, bodyLimit: spreadsheet.MaxBytes})
	s.page("/people/import/{id}/report", login.Operator, showImport)
	s.action("/people/import/{id}/confirm", login.Operator, confirmImport)
}

func (c *call) importURL(id string) string { return c.url("/people/import/" + id + "/report") }

func showUpload(ctx context.Context, c *call) (answer, error) {
	c.form.offer("kind", string(directory.Contact))
	c.form.offer("group", c.query.Get("group"))
	groups, err := c.groupOptions(ctx)
	return view{"Import people", c.uploadPage(groups)}, err
}

func previewImport(ctx context.Context, c *call) (answer, error) {
	var options imports.Options
	if err := c.read(c.form.values, &options); err != nil {
		return nil, err
	} else if len(c.form.files) == 0 || c.form.files[0].Size == 0 {
		return nil, problem.Invalid("attachments", "choose a CSV or XLSX file that is not empty")
	}
	file, err := c.form.files[0].Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	group, err := c.groupNamed(ctx, options.Group)
	if err != nil {
		return nil, err
	}
	options.Group = cmp.Or(group, strings.TrimSpace(options.Group))
	options.BusinessUnit, options.DryRun, options.KeepFile = c.unit.ID, true, true
	report, err := c.Imports.Start(ctx, c.who, options, file)
	return done{To: c.importURL(report.ID)}, err
}

func showImport(ctx context.Context, c *call) (answer, error) {
	report, err := c.Imports.Report(ctx, c.who, c.id(), c.paging())
	return view{"Import", c.importPage(report)}, err
}

func confirmImport(ctx context.Context, c *call) (answer, error) {
	report, err := c.Imports.Confirm(ctx, c.who, c.id())
	return changed(c.importURL(report.ID), "Started the import", listed(report.Group, report.ID)), err
}
