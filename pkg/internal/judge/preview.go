package judge

import (
	"fmt"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// PreviewFacts is a digest of what a preview depends on, as far as we can see it without taking another.
func (f *Facts) PreviewFacts() string {
	parts := []string{fmt.Sprint(f.Question.Tracking), strings.Join(f.Question.Kinds, ",")}
	if f.OldCopy.Known() {
		for _, o := range f.OldCopy.Objects {
			parts = append(parts, fmt.Sprint(o.Resource, o.UID, o.Marks))
		}
	}
	return phrase.Digest(16, parts...)
}

// ListingOnRecord gives the tool's list as a preview recorded it, if that was made for the present facts.
func (f *Facts) ListingOnRecord(preview *v1alpha1.Preview) *lists.List {
	if preview == nil || preview.Facts != f.PreviewFacts() {
		return nil
	}
	return lists.OfToolIn(preview)
}
