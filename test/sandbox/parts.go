package sandbox

import (
	"context"
	"errors"
)

// Part is some programs that run only when asked for. Once started, they come back with each cluster and each new hub.
type Part struct {
	// Each step may be nil. onHub and onCluster come when that has its API server, onJoin when a cluster joins a hub.
	onHub, onCluster func(ctx context.Context, c *Cluster) error
	onJoin           func(ctx context.Context, hub, c *Cluster) error
	// hubProcesses and clusterProcesses name what the steps start.
	hubProcesses, clusterProcesses []string
}

// StartPart starts a part, unless it runs already. The hub and both clusters must be up and joined.
func (s *Sandbox) StartPart(ctx context.Context, part *Part) error {
	if _, started := s.parts.LoadOrStore(part, true); started {
		return nil
	}
	return errors.Join(part.startOn(ctx, s.Hub), part.startOn(ctx, s.East), part.startOn(ctx, s.West),
		part.join(ctx, s.Hub, s.East), part.join(ctx, s.Hub, s.West))
}

// StopPart ends a part's programs. Its CRDs stay.
func (s *Sandbox) StopPart(part *Part) {
	s.parts.Delete(part)
	s.Hub.kill(part.hubProcesses...)
	s.East.kill(part.clusterProcesses...)
	s.West.kill(part.clusterProcesses...)
}

func (c *Cluster) kill(names ...string) {
	for _, name := range names {
		if p := c.Process(name); p != nil {
			p.Kill()
		}
	}
}

// eachPart takes a step for every part that has been started.
func (s *Sandbox) eachPart(step func(*Part) error) (err error) {
	for part := range s.parts.Range {
		err = errors.Join(err, step(part.(*Part)))
	}
	return err
}

func (c *Cluster) startParts(ctx context.Context) error {
	return c.sandbox.eachPart(func(part *Part) error { return part.startOn(ctx, c) })
}

func (p *Part) startOn(ctx context.Context, c *Cluster) error {
	step := p.onCluster
	if c.Name == "hub" {
		step = p.onHub
	}
	if step == nil {
		return nil
	}
	return step(ctx, c)
}

func (p *Part) join(ctx context.Context, hub, c *Cluster) error {
	if p.onJoin == nil {
		return nil
	}
	return p.onJoin(ctx, hub, c)
}
