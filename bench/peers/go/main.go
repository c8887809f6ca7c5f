// The benchmark's jobs, written with the helpers of function-sdk-go.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"

	function "github.com/crossplane/function-sdk-go"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/request"
	"github.com/crossplane/function-sdk-go/resource"
	"github.com/crossplane/function-sdk-go/resource/composed"
	"github.com/crossplane/function-sdk-go/response"
	"k8s.io/apimachinery/pkg/runtime"
)

type (
	object    = map[string]any
	resources = map[resource.Name]*resource.DesiredComposed
	job       func(*fnv1.RunFunctionRequest, *fnv1.RunFunctionResponse, resources) error
)

type server struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
	job job
}

func (s *server) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp := response.To(req, response.DefaultTTL)
	desired, err := request.GetDesiredComposedResources(req)
	if err != nil {
		return nil, err
	}
	if err := s.job(req, rsp, desired); err != nil {
		return nil, err
	}
	return rsp, response.SetDesiredComposedResources(rsp, desired)
}

func bucket(spec object) object {
	return object{"apiVersion": "s3.aws.m.upbound.io/v1beta1", "kind": "Bucket", "spec": spec}
}

func pass(_ *fnv1.RunFunctionRequest, _ *fnv1.RunFunctionResponse, desired resources) error {
	extra := composed.New()
	extra.Object = bucket(object{"forProvider": object{"region": "eu-west-1"}})
	desired["extra-bucket"] = &resource.DesiredComposed{Resource: extra}
	return nil
}

func ready(req *fnv1.RunFunctionRequest, _ *fnv1.RunFunctionResponse, desired resources) error {
	observed, err := request.GetObservedComposedResources(req)
	if err != nil {
		return err
	}
	for name, wanted := range desired {
		if found, ok := observed[name]; ok && found.Resource.GetCondition("Ready").Status == "True" {
			wanted.Ready = resource.ReadyTrue
		}
	}
	return nil
}

type storage struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Region       string            `json:"region"`
		BucketCount  int               `json:"bucketCount"`
		ForceDestroy bool              `json:"forceDestroy"`
		Tags         map[string]string `json:"tags"`
	} `json:"spec"`
}

func compose(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse, desired resources) error {
	composite, err := request.GetObservedCompositeResource(req)
	if err != nil {
		return err
	}
	var xr storage
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(composite.Resource.Object, &xr); err != nil {
		return err
	}
	observed, err := request.GetObservedComposedResources(req)
	if err != nil {
		return err
	}
	provisioned := 0
	for index := range xr.Spec.BucketCount {
		name := resource.Name(fmt.Sprintf("bucket-%04d", index))
		tags := object{}
		for key, value := range xr.Spec.Tags {
			tags[key] = value
		}
		tags["Name"] = xr.Metadata.Name + "-" + string(name)
		if arn, err := observed[name].Resource.GetString("status.atProvider.arn"); err == nil {
			tags["arn"] = arn
			provisioned++
		}
		maps.Copy(desired[name].Resource.Object, bucket(object{
			"forProvider":       object{"region": xr.Spec.Region, "forceDestroy": xr.Spec.ForceDestroy, "tags": tags},
			"providerConfigRef": object{"kind": "ClusterProviderConfig", "name": "default"},
		}))
	}
	result, err := request.GetDesiredCompositeResource(req)
	if err != nil {
		return err
	}
	result.Resource.Object["status"] = object{"bucketCount": xr.Spec.BucketCount, "provisioned": provisioned}
	return response.SetDesiredCompositeResource(rsp, result)
}

func main() {
	name := flag.String("job", "", "pass, ready or compose")
	address := flag.String("address", "", "where to serve")
	metrics := flag.String("metrics-address", "", "where to serve metrics")
	certificates := flag.String("tls-certs-dir", "", "holds tls.crt, tls.key and ca.crt")
	flag.Parse()
	jobs := map[string]job{"pass": pass, "ready": ready, "compose": compose}
	log.Fatal(function.Serve(&server{job: jobs[*name]},
		function.Listen("tcp", *address),
		function.MTLSCertificates(*certificates),
		function.WithMetricsServer(*metrics)))
}
