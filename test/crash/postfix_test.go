package crash

import (
	"fmt"
	"net"
	"net/mail"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tidings/tidings/internal/testkit/apitest"
	"github.com/tidings/tidings/internal/testkit/porttest"
	"github.com/tidings/tidings/internal/testkit/relaytest"
	"github.com/tidings/tidings/internal/testkit/smtptest"
	"github.com/tidings/tidings/test/e2e"
)

// Postfix has the mailboxes ann and desk at example.test, and passes reply.example.test on to the listener. It asks no
// DNS, and has no way to any other place. It takes mail for a missing user, and then bounces it.
// It refuses mail for some tags: two at the recipient, and one after the content.
const (
	postfixMain = `compatibility_level = 3.6
queue_directory = {folder}/spool
data_directory = {folder}/data
maillog_file = {folder}/postfix.log
maillog_file_prefixes = {folder}
myhostname = mail.example.test
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
mynetworks = 127.0.0.1/32
alias_maps =
default_transport = error:no way out
relay_transport = error:no way out
transport_maps = inline:{reply.example.test=smtp:[127.0.0.1]:{listener}}
smtp_dns_support_level = disabled
smtpd_peername_lookup = no
smtpd_reject_unlisted_recipient = no
smtpd_recipient_restrictions = check_recipient_access regexp:{folder}/etc/recipients
smtpd_data_restrictions = reject_unauth_pipelining
smtpd_error_sleep_time = 0
header_checks = regexp:{folder}/etc/headers
recipient_delimiter = +
virtual_mailbox_domains = example.test
virtual_mailbox_base = {folder}/mail
virtual_mailbox_maps = inline:{ann@example.test=ann/, desk@example.test=desk/}
virtual_uid_maps = static:65534
virtual_gid_maps = static:65534
`
	postfixMaster = `127.0.0.1:{smtp} inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
error unix - - n - - error
smtp unix - - n - - smtp
scache unix - - n - 1 scache
virtual unix - n n - - virtual
anvil unix - - n - 1 anvil
proxymap unix - - n - - proxymap
postlog unix-dgram n - n - 1 postlogd
`
	dovecotConf = `base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/dovecot.log
protocols = imap
listen = 127.0.0.1
ssl = no
mail_location = maildir:{folder}/mail/%n
passdb {
  driver = static
  args = password=desks-own
}
userdb {
  driver = static
  args = uid=65534 gid=65534 home={folder}/mail/%n
}
service imap-login {
  inet_listener imap {
    port = {imap}
  }
}
`
)

// postOffice is a running Postfix and Dovecot.
type postOffice struct {
	folder               string
	smtp, imap, listener int
}

func startPostOffice(t *testing.T) postOffice {
	postfix := apitest.Program(t, "install Debian's postfix package", "postfix", "/usr/sbin/postfix")
	dovecot := apitest.Program(t, "install Debian's dovecot-imapd package", "dovecot", "/usr/sbin/dovecot")
	if os.Geteuid() != 0 {
		t.Skip("only root can start Postfix")
	}
	folder, err := os.MkdirTemp("", "post") // their users cannot enter t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		for _, name := range []string{"postfix.log", "dovecot.log"} {
			log, _ := os.ReadFile(filepath.Join(folder, name))
			if t.Failed() {
				t.Logf("%s", log)
			}
		}
		_ = os.RemoveAll(folder)
	})
	p := postOffice{folder, porttest.Must(t), porttest.Must(t), porttest.Must(t)}
	filled := strings.NewReplacer(
		"{folder}", folder,
		"{smtp}", fmt.Sprint(p.smtp),
		"{imap}", fmt.Sprint(p.imap),
		"{listener}", fmt.Sprint(p.listener),
	).Replace
	e2e.WriteFiles(t, folder, map[string]string{
		"etc/main.cf":    filled(postfixMain),
		"etc/master.cf":  filled(postfixMaster),
		"etc/recipients": "/[+]unknown/ 550 5.1.1 no such user\n/[+]busy/ 450 4.2.0 try later\n",
		"etc/headers":    "/^To: .*(ann[+]spam[0-9]+)/ REJECT spam for $1\n",
		"dovecot.conf":   filled(dovecotConf),
	})
	// Postfix waits for a configuration that is only just written to settle.
	e2e.RunIn(t, folder, nil, "sh", "-c",
		"mkdir spool mail && chmod -R a+rX . && chown 65534:65534 mail && touch -d '1 minute ago' etc/*")

	e2e.RunIn(t, folder, nil, postfix, "-c", folder+"/etc", "start")
	t.Cleanup(func() {
		if output, err := exec.Command(postfix, "-c", folder+"/etc", "stop").CombinedOutput(); err != nil {
			t.Errorf("stopping Postfix: %v\n%s", err, output)
		}
	})
	imapServer := exec.Command(dovecot, "-F", "-c", folder+"/dovecot.conf")
	imapServer.Stderr = t.Output()
	if err := imapServer.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = imapServer.Process.Signal(syscall.SIGTERM)
		_ = imapServer.Wait()
	})
	for _, port := range []int{p.smtp, p.imap} {
		apitest.Eventually(t, "the servers to listen", func() bool {
			conn, err := net.Dial("tcp", porttest.Address(port))
			return err == nil && conn.Close() == nil
		})
	}
	return p
}

// newMail returns the files of a mailbox that no program has yet seen.
func (p postOffice) newMail(mailbox string) []string {
	files, _ := filepath.Glob(filepath.Join(p.folder, "mail", mailbox, "new", "*"))
	return files
}

func (p postOffice) awaitAnnsMail(t *testing.T) mail.Header {
	apitest.Eventually(t, "ann's mail", func() bool { return len(p.newMail("ann")) > 0 })
	return headerOf(t, p.newMail("ann")[0])
}

func headerOf(t *testing.T, name string) mail.Header {
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	m, err := mail.ReadMessage(file)
	if err != nil {
		t.Fatal(err)
	}
	return m.Header
}

func TestBouncesAndRepliesComeBackThroughPostfixAndDovecot(t *testing.T) {
	apitest.OnlyInFull(t, "it needs Postfix and Dovecot")
	t.Parallel()
	const mailbox = "{mailbox: {host: 127.0.0.1, port: %[2]d, tls: none, username: desk, password: desks-own, " +
		"address: desk@example.test, every: 100ms, keepAll: false"
	for way, inbound := range map[string]string{
		"listener":       "{listen: '127.0.0.1:%[1]d', domain: reply.example.test}",
		"IMAP with tags": mailbox + ", plusAddressing: true}}",
		"IMAP":           mailbox + "}}",
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			p := startPostOffice(t)
			in := e2e.NewInstallation(t, fmt.Sprintf("adminKey: %[4]s\ninbound: "+inbound+
				"\nproviders: [{name: mail, kind: smtp, host: 127.0.0.1, port: %[3]d, tls: none, from: desk@example.test}]",
				p.listener, p.imap, p.smtp, e2e.AdminKey))
			in.Start()
			post := func(to, text string, fields ...string) {
				raw := smtptest.Written(text, append(fields, "From: ann@example.test", "To: "+to)...)
				if err := smtptest.Deliver(porttest.Address(p.smtp), "ann@example.test", to, raw); err != nil {
					t.Fatal(err)
				}
			}
			post("desk@example.test", "Something private")

			sendInvoice(in, "gone", "gone@example.test")
			in.Await(1, "status=bounced")[0].Has(t, "address", "gone@example.test", "reason", "HARD_BOUNCE")
			sendInvoice(in, "gone", "gone@example.test").Has(t, "reason", "SUPPRESSED")

			invoice := sendInvoice(in, "ann", "ann@example.test")
			header := p.awaitAnnsMail(t)
			replyTo := strings.Trim(header.Get("Reply-To"), "<>")
			post(replyTo, "Paid\n\n> Pay", "In-Reply-To: "+header.Get("Message-ID"))
			apitest.Eventually(t, "the reply", func() bool { return len(repliesToInvoice(in)) > 0 })
			in.Get(
				"/v1/replies",
			).Has(
				t,
				"items.0.message",
				invoice.Text("id"),
				"items.0.text",
				"Paid",
				"items.1",
				apitest.Absent,
			)

			if unseen := len(p.newMail("desk")); way != "listener" && unseen != 3 {
				t.Errorf("%d of the desk's three mails are still new", unseen)
			}
		})
	}
}

func TestEachOfPostfixsAnswersGoesToItsOwnMessage(t *testing.T) {
	apitest.OnlyInFull(t, "it needs Postfix and Dovecot")
	t.Parallel()
	const count = 200
	p := startPostOffice(t)
	relay := relaytest.Start(t, porttest.Address(p.smtp))
	host, port, _ := net.SplitHostPort(relay.Address)
	const config = "adminKey: %s\nproviders: [{name: mail, kind: smtp, host: %s, port: %s, tls: none, " +
		"from: desk@example.test, concurrency: 2}]"
	in := e2e.NewInstallation(t, fmt.Sprintf(config, e2e.AdminKey, host, port))
	in.Start()
	in.Put("/v1/types/invoice", answerableType)
	tags := []string{"fine", "fine", "unknown", "fine", "spam", "fine", "fine", "busy", "fine", "fine"}
	var entries []string
	for i := range count {
		entries = append(entries, fmt.Sprintf(`{"id": "%03d", "email": "ann+%s%d@example.test"}`, i, tags[i%len(tags)], i))
	}
	in.Send(`{"type": "invoice", "to": [` + strings.Join(entries, ",") + `]}`)

	sent := in.Await(count*7/10, "status=sent_to_provider")
	apitest.Eventually(t, "the mail to be delivered", func() bool { return len(p.newMail("ann")) == len(sent) })
	received := map[string]string{}
	for _, file := range p.newMail("ann") {
		header := headerOf(t, file)
		received[header.Get("X-Original-To")] = header.Get("Received")
		if to := header.Get("To"); to != "<"+header.Get("X-Original-To")+">" {
			t.Errorf("the mail for %s went to %s", to, header.Get("X-Original-To"))
		}
	}
	for _, m := range sent {
		answer := in.Get("/v1/messages/" + m.Text("id")).Text("attempts.0.detail")
		_, queueID, _ := strings.Cut(answer, "queued as ")
		if queueID == "" || !strings.Contains(received[m.Text("address")], " id "+queueID) {
			t.Errorf("%s has the answer %q, and Postfix wrote %q", m.Text("address"), answer, received[m.Text("address")])
		}
	}
	for _, status := range []string{"bounced", "failed", "retry_ready"} {
		for _, m := range in.Await(count/10, "status="+status) {
			mailbox := strings.TrimSuffix(m.Text("address"), "@example.test")
			if !regexp.MustCompile(regexp.QuoteMeta(mailbox) + `\b`).MatchString(m.Text("detail")) {
				t.Errorf("%s is %s with the answer %q", mailbox, status, m.Text("detail"))
			}
		}
	}
	if announced := strings.Count(relay.Sent(), "\r\n.\r\nMAIL FROM"); announced < count/2 {
		t.Errorf("only %d envelopes followed a final dot", announced)
	}
}
