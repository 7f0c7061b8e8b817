package docker

import (
	"context"
	"errors"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/setpoint/setpoint/targets"
)

// Removed counts what was removed.
type Removed struct{ Containers, Networks, Images int }

// Clean removes what runs that have ended left behind, and nothing else.
func (e *Engine) Clean(ctx context.Context) (Removed, error) {
	ownerGone := func(labels map[string]string) bool { return targets.Owner(labels[ownerLabel]).Gone() }
	return e.remove(ctx, ownerGone)
}

// remove takes those of Setpoint's containers, networks and images that are selected by their labels.
func (e *Engine) remove(ctx context.Context, selected func(labels map[string]string) bool) (Removed, error) {
	var removed Removed
	var errs []error
	note := func(count *int, err error) {
		switch {
		case err == nil:
			*count++
		case !errdefs.IsNotFound(err):
			errs = append(errs, err)
		}
	}
	ours := client.Filters{}.Add("label", ownerLabel)

	containers, err := e.client.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: ours})
	if err != nil {
		return removed, err
	}
	for _, c := range containers.Items {
		if selected(c.Labels) {
			options := client.ContainerRemoveOptions{Force: true, RemoveVolumes: true}
			_, err := e.client.ContainerRemove(ctx, c.ID, options)
			note(&removed.Containers, err)
		}
	}

	networks, networksErr := e.client.NetworkList(ctx, client.NetworkListOptions{Filters: ours})
	for _, n := range networks.Items {
		if selected(n.Labels) {
			_, err := e.client.NetworkRemove(ctx, n.ID, client.NetworkRemoveOptions{})
			note(&removed.Networks, err)
		}
	}

	images, imagesErr := e.client.ImageList(ctx, client.ImageListOptions{Filters: ours})
	for _, image := range images.Items {
		if selected(image.Labels) {
			// Two builds of one Dockerfile give one image with two tags, which takes force.
			_, err := e.client.ImageRemove(ctx, image.ID, client.ImageRemoveOptions{PruneChildren: true, Force: true})
			note(&removed.Images, err)
		}
	}
	errs = append(errs, networksErr, imagesErr)
	return removed, errors.Join(errs...)
}
