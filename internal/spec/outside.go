package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bridle/internal/confirm"
	"bridle/internal/identity"
	"bridle/internal/value"
)

// outside says what a change means to other systems, and to the people who come in through them.
func (i *impact) outside() []confirm.Consequence {
	var n notes
	before, after := &i.before.Document, &i.after.Document
	hadRequester, requesters := before.Requesters(), after.Requesters()
	for _, ref := range before.Refs() {
		now := Ref{ref.Section, i.name(ref.Section, ref.Key)}
		if !after.has(now) {
			n.removed(ref)
			continue
		} else if now != ref {
			n.renamed(before, ref, now.Key)
		}
		if was := hadRequester[ref]; requesters[now] != strings.ToLower(i.name(People, was)) {
			n.add(true, now, "runs as %s, with their access, and no longer as %s", requesters[now], was)
		}
		switch was := before.item(ref).(type) {
		case *Channel:
			is, _ := Find(after.Channels, now.Key)
			n.channel(now, was, &is)
		case *Playbook:
			is, _ := Find(after.Playbooks, now.Key)
			i.playbook(&n, now, was, &is)
		case *SignIn:
			is, _ := Find(after.SignIn, now.Key)
			n.signIn(now, was, &is)
		}
	}
	return n
}

type notes []confirm.Consequence

func (n *notes) add(grave bool, of Ref, format string, args ...any) {
	*n = append(*n, confirm.Consequence{Text: value.Capital(of.Words()) + " " + fmt.Sprintf(format, args...) + ".", Grave: grave})
}

func (n *notes) removed(ref Ref) {
	switch ref.Section {
	case "triggers":
		n.add(false, ref, "is removed, so calls to /hooks/%s are refused", ref.Key)
	case "channels":
		n.add(false, ref, "is removed, so nobody can ask or decide in its Slack workspace")
	case "sign_in":
		n.add(false, ref, "is removed, so those who have no other way cannot sign in")
	}
}

// renamed is for the items that other systems know by name. No rename can follow them there.
func (n *notes) renamed(d *Document, ref Ref, name string) {
	to, _ := Find(d.Destinations, ref.Key)
	channel, _ := Find(d.Channels, ref.Key)
	switch section := ref.Section; {
	case section == "agents":
		n.add(false, ref, "is renamed. Programs must ask for %s from now on", name)
	case section == "playbooks":
		n.add(false, ref, "is renamed. Programs must ask for %s from now on, and its runs do not wait for those that began under the old name", name)
	case section == "servers":
		n.add(false, ref, "is renamed. The identity token that it is sent will have the audience %s", name)
	case section == "sign_in":
		n.add(false, ref, "is renamed. Register the redirect URI of %s with the provider", name)
	case section == "triggers":
		n.add(false, ref, "is renamed. Its caller must post to /hooks/%s from now on", name)
	case section == "channels" && channel.SigningSecret != "":
		n.add(false, ref, "is renamed. Slack must post to /channels/%s from now on", name)
	case section == "destinations" && to.Kind == Webhook && to.Secret == "":
		n.add(false, ref, "is renamed. Its messages get a new signing secret, which the receiver must be given")
	}
}

func (n *notes) channel(ref Ref, was, now *Channel) {
	n.tenant(ref, was.Tenant, now.Tenant)
	if now.OpenAnswers && !was.OpenAnswers {
		n.add(true, ref, "shows everyone in a thread the answers that were found with one person's access")
	}
	if now.Room() != "" && now.Room() != was.Room() {
		n.add(true, ref, "shows what waits for approval to everyone in the Slack channel %s", now.Room())
	}
}

func (n *notes) tenant(ref Ref, was, now string) {
	if was, now = cmp.Or(was, identity.DefaultTenant), cmp.Or(now, identity.DefaultTenant); was != now {
		n.add(true, ref, "is for the people of the tenant %s, and no longer for those of %s", now, was)
	}
}

func (n *notes) signIn(ref Ref, was, now *SignIn) {
	n.tenant(ref, was.Tenant, now.Tenant)
	if now.TrustEmail && !was.TrustEmail {
		n.add(true, ref, "is believed about an email that it does not say is verified")
	}
	groups := append(value.Keys(was.Groups), value.Keys(now.Groups)...)
	slices.Sort(groups)
	for _, group := range slices.Compact(groups) {
		who := "the group " + group
		if group == EveryGroup {
			who = "everyone whom it knows"
		}
		had, wasIn := was.RolesOf([]string{group})
		has, isIn := now.RolesOf([]string{group})
		if isIn && !wasIn {
			n.add(true, ref, "lets in %s", who)
		} else if wasIn && !isIn {
			n.add(false, ref, "no longer lets in %s", who)
			continue
		}
		for _, role := range value.Without(has, had) {
			n.add(true, ref, "gives %s the role %s", who, role)
		}
		for _, role := range value.Without(had, has) {
			n.add(false, ref, "no longer gives %s the role %s", who, role)
		}
	}
}
