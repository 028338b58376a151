// Some appliances issue certificates with negative serial numbers, which Go refuses unless told not to.
//go:debug x509negativeserial=1

package main
