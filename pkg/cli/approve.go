package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/status"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// maxNote repeats the limit in the CRD.
const maxNote = 1024

type approval struct {
	kube      connection
	namespace func() string
	cluster   string
	reasons   []string
	note      string
	yes       bool
}

func approveCommand(kube connection) *cobra.Command {
	a := &approval{kube: kube}
	cmd := &cobra.Command{
		Use:   "approve (NAME... | --cluster CLUSTER --reason REASON)",
		Short: "Show what will be deleted, ask, and approve just that",
		Long: `Approve clean-ups in phase NeedsApproval, named as for explain. An approval covers the objects and
reasons that are shown, and lapses if they change. It overrides nothing that is Blocked or Waiting.

It exits with 0 when approved, 1 when you decline, and 2 for an error or a refusal.`,
		Example: `  failover-cleanup approve shop-east-5f3a9c wiki-east --note "Change 4711; the uploads are saved"
  failover-cleanup approve --cluster east --reason ManualMode --yes`,
		ValidArgsFunction: kube.completeCleanups, RunE: a.run,
	}
	a.namespace = kube.namespaceFlag(cmd)
	cmd.Flags().StringVar(&a.cluster, "cluster", "", "approve the clean-ups on this cluster that have no reason but those given")
	cmd.Flags().StringSliceVar(&a.reasons, "reason", nil, "a reason to approve; repeat it")
	cmd.Flags().StringVar(&a.note, "note", "", "why you approve, for the record")
	cmd.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("reason", cobra.FixedCompletions(status.ApprovableReasons(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (a *approval) run(cmd *cobra.Command, args []string) error {
	if length := utf8.RuneCountInString(a.note); length > maxNote {
		return fmt.Errorf("--note has %d characters: a record holds %d", length, maxNote)
	}
	chosen, err := a.choose(cmd, args)
	if err != nil {
		return err
	}
	page := a.kube.page(cmd)
	for _, cleanup := range chosen {
		page.Approval(cleanup)
	}
	page.Line("")
	if err := page.Flush(); err != nil {
		return err
	}
	if !a.yes {
		if err := ask(cmd, "Approve "+phrase.Count(len(chosen), "deletion")+"?"); err != nil {
			return err
		}
	}
	hub, _, err := a.kube.client()
	if err != nil {
		return err
	}
	review := &authenticationv1.SelfSubjectReview{}
	if err := hub.Create(cmd.Context(), review); err != nil {
		return fmt.Errorf("asking the hub who you are, for the record: %w", err)
	}
	for _, cleanup := range chosen {
		if recordErr := record(cmd.Context(), hub, cleanup, review.Status.UserInfo.Username, a.note); recordErr != nil {
			err = errors.Join(err, recordErr)
		} else {
			page.Line("%s approved by %s", cleanup.Name, review.Status.UserInfo.Username)
		}
	}
	return errors.Join(err, page.Flush())
}

func (a *approval) choose(cmd *cobra.Command, args []string) ([]*v1alpha1.FailoverCleanup, error) {
	if byName := len(args) > 0; byName == (a.cluster != "") || byName == (len(a.reasons) > 0) {
		return nil, errors.New("give either NAME, or both --cluster and --reason")
	}
	hub, err := a.kube.wholeSnapshot(cmd.Context(), index.Cleanups, a.namespace())
	if err != nil {
		return nil, err
	}
	if len(args) == 0 {
		chosen, passedOver, err := status.ByReason(hub.View(), a.namespace(), a.cluster, a.reasons)
		for _, note := range passedOver {
			cmd.PrintErrln("note: " + phrase.Plain(note))
		}
		return chosen, err
	}
	return status.ByName(hub.View(), a.namespace(), args)
}

func ask(cmd *cobra.Command, question string) error {
	cmd.PrintErr(question + " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answers <- answer
	}()
	var answer string
	select {
	case answer = <-answers:
		if answer == "" {
			cmd.PrintErrln()
			return errors.New("there is no answer on standard input, so nothing was approved; scripts can give --yes")
		}
	case <-cmd.Context().Done():
	}
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
		return nil
	}
	cmd.PrintErrln("Nothing was approved.")
	return exitCode(exitDeclined)
}

// record names the digest that was shown. The manager would ignore a stale one; we say so at once instead.
func record(ctx context.Context, hub client.Client, shown *v1alpha1.FailoverCleanup, by, note string) error {
	current := &v1alpha1.FailoverCleanup{}
	if err := hub.Get(ctx, client.ObjectKeyFromObject(shown), current); err != nil {
		return err
	}
	if current.UID != shown.UID || current.Status.Digest != shown.Status.Digest {
		return fmt.Errorf("%s changed while you read it, and was not approved; run approve again", shown.Name)
	}
	approved := current.DeepCopy()
	approved.Spec.Approval = &v1alpha1.Approval{Digest: shown.Status.Digest, By: by, Note: note, At: ptr.To(metav1.Now())}
	if err := hub.Patch(ctx, approved, client.MergeFrom(current)); err != nil {
		return fmt.Errorf("approving %s: %w", shown.Name, err)
	}
	return nil
}
