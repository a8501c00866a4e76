// Package prompt builds what a model is sent, from a run's state. It is pure, and what it builds at
// one turn is the start of what it builds at the next, so that providers' caches work.
package prompt

import (
	"unique"

	"github.com/tidwall/gjson"

	"bridle/internal/content"
	"bridle/internal/run"
)

// A Role is who speaks in a message.
type Role string

// The roles.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Message is one turn, in no provider's form.
type Message struct {
	Role Role
	Text string
	// Images stand before the text of a User message.
	Images []content.Image
	// CallID is the call that a Tool message answers.
	CallID string
	// Entry is the reply behind an Assistant message that may carry calls or reasoning.
	Entry *run.Entry
}

// A Prompt is a whole request, with the source of each piece.
type Prompt struct {
	Messages []Message
	Tools    []run.Offer
	Pieces   []run.Piece
	LeftOut  []run.Piece
	// Opening is about how many bytes of the request no compaction can save.
	Opening int
	// JSON is true when the reply must be one JSON object.
	JSON bool
	// ImageWeight is the sum of run.ImageWeight over its images.
	ImageWeight int

	media media
}

// A Builder builds one run's prompts, and remembers the part that seldom changes.
type Builder struct {
	// MostImages is how many images the model at hand takes in one request.
	MostImages int

	allowance allowance
	key       openingKey
	opening   Prompt
	// The runs of one agent share their system message, for as long as any holds its handle.
	system unique.Handle[string]
}

// openingKey holds all that the opening depends on and that can change while a worker's facts stand.
type openingKey struct {
	purpose                                        run.Purpose
	granted, plans, descriptions, summarized, room int
	abridged                                       bool
	allowance                                      allowance
}

// Build returns the prompt for an action. Its order is fixed: the rules, the request, the evidence, and then the history.
// The next Build overwrites its Pieces.
func (b *Builder) Build(g run.Generate, f run.Facts) Prompt {
	b.allow(g.Run, f.Agent(g.Run))
	p := b.build(g, f)
	if needed := p.media.needed(); needed != p.media.allowance && g.Purpose != run.ToSummarize {
		b.allowance = needed
		p = b.build(g, f)
	}
	p.Opening += p.ImageWeight // they give way by themselves
	return p
}

func (b *Builder) build(g run.Generate, f run.Facts) Prompt {
	switch g.Purpose {
	case run.ToWrite, run.ToRepair:
		return fileRequest(g, f, b.allowance)
	case run.ToSummarize:
		return summaryRequest(g, f)
	case run.ToPlan, run.ToAct:
	}
	r, agent := g.Run, f.Agent(g.Run)
	if key := (openingKey{g.Purpose, len(r.Grant), len(r.Plans), r.Descriptions, r.Compaction.SummarizedBefore, r.Room(agent), r.Abridged(agent), b.allowance}); key != b.key {
		b.key, b.opening = key, Prompt{Tools: r.Offers(agent, g.Purpose), media: media{allowance: b.allowance}}
		b.opening.JSON = len(b.opening.Tools) == 0 && (g.Purpose == run.ToPlan || gjson.GetBytes(agent.Output, "type").Str == "object")
		b.opening.addRules(r, g.Purpose, f)
		b.opening.addBrief(r, f, r.LooksFirst() || !agent.Plans() && len(b.opening.Tools) > 0)
		b.opening.addEvidence(r, f)
		b.opening.addSummary(r)
		b.opening.measure()
		b.system = unique.Make(b.opening.Messages[0].Text)
		b.opening.Messages[0].Text = b.system.Value()
		for _, file := range r.Files { // they follow their plan, and no compaction shortens them
			b.opening.Opening += min(len(file.Latest().Content()), r.Room(agent)/2/len(r.Files))
		}
	}
	p := b.opening
	p.Messages = append(make([]Message, 0, len(p.Messages)+2*len(r.Transcript)), p.Messages...)
	for _, entry := range r.Transcript {
		if !r.Compaction.Hides(entry) {
			p.addEntry(entry, r.Compaction.Shows(entry, agent))
		}
		if entry.Plan != nil && len(entry.Plan.Files) > 0 {
			p.addFiles(r.Files, r.Room(agent)/2)
		}
	}
	b.opening.Pieces = p.Pieces[:len(b.opening.Pieces)]
	b.opening.LeftOut = nil // it is recorded with the first request that it applies to
	return p
}

func (p *Prompt) measure() {
	p.Opening = 0
	for _, m := range p.Messages {
		p.Opening += len(m.Text)
	}
	for _, offer := range p.Tools {
		p.Opening += len(offer.Name) + len(offer.Description) + len(offer.Parameters)
	}
	p.Opening += p.Opening / 8 // for the wire's quoting
}

// Separator stands between the pieces of one message.
const Separator = "\n\n"

// add appends text. It joins the last message if that has the same role, since some servers refuse
// two in a row.
func (p *Prompt) add(role Role, piece run.Piece, text string) {
	if text == "" {
		return
	}
	if last := len(p.Messages) - 1; last >= 0 && p.Messages[last].Role == role && p.Messages[last].Entry == nil {
		p.Messages[last].Text += Separator + text
		piece.Message, piece.Size = last, len(text)
		p.Pieces = append(p.Pieces, piece)
		return
	}
	p.addMessage(piece, Message{Role: role, Text: text})
}

func (p *Prompt) addMessage(piece run.Piece, m Message) {
	piece.Message, piece.Size = len(p.Messages), len(m.Text)
	p.Messages, p.Pieces = append(p.Messages, m), append(p.Pieces, piece)
}
