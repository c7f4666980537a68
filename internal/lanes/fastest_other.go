//go:build !amd64 || purego

package lanes

func fastest() Operations { return portable }
