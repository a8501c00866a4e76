package slackapp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	api "github.com/slack-go/slack"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/postgres"
	"bridle/internal/task"
	"bridle/internal/value"
)

// origin starts the origin of a task that was asked for in Slack.
const origin = "slack:"

// hear starts a task from a message, or adds the message to its thread's task.
func (w *workspace) hear(ctx context.Context, by identity.Person, e event) error {
	id, err := w.taskOf(ctx, e)
	if postgres.NoRow(err) && !e.Addressed { // the message that it replies to started nothing
		return nil
	} else if err != nil && !postgres.NoRow(err) {
		return err
	}
	if id != uuid.Nil {
		const words = "This thread is someone else's task, so the agent does not read your replies. To start your own, mention Bridle in a new message."
		if t, err := w.Tasks.Get(ctx, by, id, 0, nil); err != nil || t.Requester.Key != by.Key() {
			return notYours(cmp.Or(err, fault.Forbidden(words)), words)
		}
	}
	text, err := w.plain(ctx, e.Text)
	if err != nil {
		return err
	}
	if len(e.Files) > 0 {
		w.downloading.Lock()
		defer w.downloading.Unlock()
		text = cmp.Or(text, "See the files.")
	}
	files, err := w.download(ctx, e.Files)
	if err != nil {
		return err
	} else if id == uuid.Nil {
		return w.start(ctx, by, e, text, files)
	}
	_, err = w.Tasks.Message(ctx, by, id, text, files, w.heard(e))
	if errors.Is(err, fault.ErrConflict) { // the task is ending, and can then take a follow-up
		return fault.Busy(err.Error())
	}
	return err
}

// heard marks a message as acted on in the very commit that does so, since its words must not reach the task twice.
// It also notes those events as known to the thread's readers.
func (w *workspace) heard(e event) journal.Projection {
	return func(ctx context.Context, c *journal.Commit) error {
		known := db.SlackThreadHearParams{Task: c.Task.ID, Conversation: e.Conversation, Ts: e.root()}
		for _, record := range c.Records {
			known.Events = append(known.Events, record.Seq)
		}
		return errors.Join(c.Queries.SlackEventDone(ctx, e.row), c.Queries.SlackThreadHear(ctx, known))
	}
}

func (w *workspace) start(ctx context.Context, by identity.Person, e event, text string, files []task.Attachment) error {
	_, err := w.Tasks.Submit(ctx, by, task.Submission{
		Text: text, Agent: w.settings.Agent, Files: files, Origin: origin + w.settings.Name,
		With: []journal.Projection{func(ctx context.Context, c *journal.Commit) error {
			c.Announce(due)
			thread := db.SlackThreadInsertParams{Task: c.Task.ID, Channel: w.settings.Name, Conversation: e.Conversation, Ts: e.root(), Direct: e.Direct}
			return errors.Join(c.Queries.SlackThreadInsert(ctx, thread), c.Queries.SlackUpdatePutOfThread(ctx, c.Task.ID))
		}, w.heard(e)},
	})
	return err
}

var (
	markup   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^<>]+>`) })
	entities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// plain turns Slack's markup into what the writer saw, without their mention of the app.
func (w *workspace) plain(ctx context.Context, text string) (string, error) {
	bot, err := w.bot(ctx)
	if err != nil {
		return "", err
	}
	lookups := 10
	text = markup().ReplaceAllStringFunc(text, func(whole string) string {
		target, label, _ := strings.Cut(whole[1:len(whole)-1], "|")
		switch member, isMember := strings.CutPrefix(target, "@"); {
		case isMember && member == bot.UserID:
			return ""
		case isMember && lookups > 0:
			lookups--
			if user, err := w.api.GetUserInfoContext(ctx, member); err == nil && user.Profile.Email != "" {
				return "@" + user.Profile.Email // which, unlike a name, its owner cannot fill with words of their own
			}
		case strings.HasPrefix(target, "#") && label != "":
			return "#" + label
		case strings.HasPrefix(target, "!"):
			return cmp.Or(label, "@"+target[1:])
		case label != "" && strings.HasSuffix(target, label): // Slack made the link itself
			return label
		case label != "":
			return label + " (" + target + ")"
		}
		return target
	})
	return strings.TrimSpace(value.Newlines(entities.Replace(text))), nil
}

// mostFileBytes bounds the files of one message, as a page's are bounded.
const mostFileBytes = 64 << 20

func (w *workspace) download(ctx context.Context, files []file) (all []task.Attachment, err error) {
	left := int64(mostFileBytes)
	for _, f := range files {
		if left -= f.Size; left < 0 {
			return nil, fault.Refuse(fault.ErrTooLarge, "A message's files can have at most %d MiB.", mostFileBytes>>20)
		}
		content := bounded{make([]byte, 0, max(f.Size, 0))}
		err := w.api.GetFileContext(ctx, f.URL, &content)
		failure, answered := errors.AsType[api.StatusCodeError](err)
		if _, unreached := errors.AsType[net.Error](err); err != nil && (answered && failure.Retryable() || unreached || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			return nil, fault.Invalid("Bridle cannot fetch %q, so it has not used your message. Upload the file itself to Slack.", f.Name)
		}
		name := strings.ReplaceAll(f.Name, "/", "-")
		if slices.ContainsFunc(all, func(a task.Attachment) bool { return a.Path == name }) { // every pasted picture is image.png
			name = fmt.Sprint(len(all)+1, "-", name)
		}
		all = append(all, task.Attachment{Path: name, Content: content.bytes})
	}
	return all, nil
}

// bounded takes no more than the size that Slack announced.
type bounded struct{ bytes []byte }

func (b *bounded) Write(data []byte) (int, error) {
	if len(data) > cap(b.bytes)-len(b.bytes) {
		return 0, io.ErrShortBuffer
	}
	b.bytes = append(b.bytes, data...)
	return len(data), nil
}
