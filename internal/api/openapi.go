package api

import (
	"net/http"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/input"
)

const description = `Tidings sends a business application's notifications, and says what became of each.

An id (format "id") is the host's own: text of up to 128 characters without control characters, or a number, which means its digits. ` +
	`Where a list of objects is expected, one object may stand for a list of one. PUT replaces every field. ` +
	`Clients must tolerate new fields, reasons and channels.`

func newDocument() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	schemas.RegisterTypeAlias(reflect.TypeFor[catalog.Toggle](), reflect.TypeFor[toggle]())
	// A message's recipient may also be a room, which no request can name.
	kind := schemas.Schema(reflect.TypeFor[directory.Ref](), false, "").Properties["kind"]
	kind.Enum, kind.Description = append(kind.Enum, directory.Room), kind.Description+" Only an answer has room, for a post in Slack or Teams."
	return &huma.OpenAPI{
		OpenAPI:  "3.1.0",
		Info:     &huma.Info{Title: "Tidings", Version: "1", Description: description},
		Security: []map[string][]string{{"apiKey": {}}},
		Components: &huma.Components{
			Schemas: schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{
				"apiKey": {Type: "http", Scheme: "bearer"}, "inboxToken": {Type: "http", Scheme: "bearer", BearerFormat: "JWT"},
			},
		},
	}
}

// schemaName gives types whose names lean on their package a name that stands alone.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if name, ok := map[string]string{
		"notify.Request": "NotificationRequest", "notify.Summary": "Notification", "directory.Unit": "BusinessUnit",
		"directory.Ref": "RecipientRef", "delivery.Health": "Provider", "catalog.Change": "SettingChange",
		"catalog.Type": "TypeDefinition", "catalog.Layout": "LayoutDefinition", "preview.Message": "PreviewMessage",
		"campaign.Summary": "CampaignSummary", "campaign.Detail": "Campaign", "campaign.Definition": "CampaignDefinition", "imports.Report": "Import",
		"event.Record": "EventRecord", "event.Receipt": "EventReceipt", "event.DryRun": "EventDryRun", "entity.Entry": "HistoryEntry", "entity.Change": "FieldChange",
		"reminder.Step": "ReminderStep", "report.Run": "ReportRun", "report.Attempt": "ReportAttempt", "report.Offer": "Report", "catalog.Report": "ReportDefinition",
		"inbox.State": "InboxState", "inbox.Imported": "InboxImport", "inbox.Minted": "InboxToken", "secret.Version": "SecretVersion",
		"entity.Key": "EntityKey", "privacy.Export": "PersonalData", "privacy.Scope": "PersonalScope", "privacy.Story": "ExportedEntity", "privacy.InboxMessage": "ExportedInboxMessage", "privacy.Choice": "ExportedOptOut",
		"webhook.Delivery": "WebhookDelivery", "webhook.State": "WebhookState", "webhook.Attempt": "WebhookAttempt", "webhook.Scope": "WebhookScope",
		"push.Status": "PushStatus", "push.Subscription": "PushSubscription", "push.Browser": "PushBrowser", "push.Keys": "PushKeys",
		"audit.Entry": "AuditEntry", "login.Link": "PasswordLink", "consent.Entry": "SuppressionEntry", "sms.Size": "SMSSize", "delivery.Usage": "SMSUsage",
	}[path.Base(t.PkgPath())+"."+t.Name()]; ok {
		return name
	}
	if items, isPage := pageItems(t); isPage {
		return schemaName(items, hint) + "Page"
	}
	return strings.TrimSuffix(huma.DefaultSchemaNamer(t, hint), "View")
}

func pageItems(t reflect.Type) (reflect.Type, bool) {
	if !strings.HasPrefix(t.Name(), "Of[") {
		return nil, false
	}
	return t.Field(0).Type.Elem(), true
}

type toggle struct{}

// Schema implements huma.SchemaProvider.
func (toggle) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Enum: []any{true, false, "mixed"}}
}

func document[Params, Body, Answer any](doc *huma.OpenAPI, r route) {
	schemas := doc.Components.Schemas
	contentOf := func(mediaType string, t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: schemas.Schema(t, true, "")}}
	}
	method, location, _ := strings.Cut(r.pattern, " ")
	op := &huma.Operation{
		Method: method, Path: location, OperationID: r.id, Summary: r.summary,
		Tags:       []string{strings.Split(location, "/")[2]},
		Parameters: parametersOf(schemas, reflect.TypeFor[Params](), r),
		Responses: map[string]*huma.Response{
			"default": {Description: "A problem", Content: contentOf("application/problem+json", reflect.TypeFor[Problem]())},
		},
	}
	if body := reflect.TypeFor[Body](); body == reflect.TypeFor[upload]() {
		op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/octet-stream": {}}}
	} else if body != reflect.TypeFor[none]() {
		op.RequestBody = &huma.RequestBody{Required: !r.filters && !r.optionalBody, Content: contentOf("application/json", body)}
	}
	respond := func(status int, content map[string]*huma.MediaType) {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: http.StatusText(status), Content: content}
	}
	switch answer := reflect.TypeFor[Answer](); answer {
	case reflect.TypeFor[none]():
		respond(http.StatusNoContent, nil)
	case reflect.TypeFor[download]():
		respond(r.status, map[string]*huma.MediaType{"*/*": {}})
	case reflect.TypeFor[inboxBody]():
		respond(r.status, map[string]*huma.MediaType{"text/html": {}})
	case reflect.TypeFor[eventStream]():
		respond(r.status, map[string]*huma.MediaType{"text/event-stream": {}})
	case reflect.TypeFor[sheet]():
		respond(r.status, map[string]*huma.MediaType{"text/csv": {}})
	case reflect.TypeFor[any]():
		for status, example := range r.answers {
			respond(status, contentOf("application/json", reflect.TypeOf(example)))
		}
	default:
		respond(r.status, contentOf("application/json", answer))
	}
	if r.alsoCSV {
		op.Responses[strconv.Itoa(r.status)].Content["text/csv"] = &huma.MediaType{}
	}
	if r.takesToken() {
		op.Security = []map[string][]string{{"inboxToken": {}}}
	}
	if r.keyless {
		op.Security, op.Tags = []map[string][]string{{}}, []string{strings.Split(location, "/")[1]}
	}
	doc.AddOperation(op)
}

func parametersOf(schemas huma.Registry, params reflect.Type, r route) []*huma.Param {
	var all []*huma.Param
	for name, field := range input.Fields(params) {
		p := &huma.Param{Name: name, In: "query", Description: field.Tag.Get("doc"), Schema: huma.SchemaFromField(schemas, field, "")}
		if slices.Contains(r.pathParameters(), name) {
			p.In, p.Required = "path", true
		} else if name == r.header {
			p.In = "header"
		}
		all = append(all, p)
	}
	return all
}
