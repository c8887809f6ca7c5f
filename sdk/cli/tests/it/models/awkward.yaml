apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: awkward.example.org
  names: {kind: Option}
  versions:
  - name: v1
    schema: &schema
      openAPIV3Schema:
        type: object
        description: "*/ }\nfn broken( {\r\n\n    panic!(\"indented\");\n\n```\npanic!(\"fenced\");\n```\n~~~\npanic!()\n~~~\n> -     panic!()\n\n\tpanic!()\rbare \u202e [link] <b> /// `odd"
        x-kubernetes-preserve-unknown-fields: true
        properties:
          api_version: &text {type: string}
          other: *text
          spec:
            type: object
            required: [region, replicas, defaulted]
            properties:
              region: *text
              replicas: {type: integer}
              defaulted: {type: string, default: "```\npanic!()"}
              type: *text
              gen: *text
              self: &object {type: object, properties: {crate: *text, super: *text, Self: *text}}
              Self: *text
              fooBar: *text
              foo_bar: *text
              foo-bar: *object
              FooBar: {type: object, properties: {a: {type: number}}}
              2fa: *object
              _: *text
              "": *object
              größe: *text
              "a\"b\\c\n{d}": *object
              string: *object
              value: *object
              vec: *object
              default: *object
              result: {type: string, enum: [Ok, Err]}
              kind: {type: string, enum: [a, A, a, "", "*", "<", ">", Self, Unlisted, "1.29", "12.9", "\"\n"]}
              level: {type: integer, enum: [1, 2]}
              port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
              source:
                type: object
                properties: {git: *text, image: *text}
                oneOf: [{required: [git]}, {required: [image]}]
              open: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {other: *text}}
              anything: {x-kubernetes-preserve-unknown-fields: true}
              empty: {type: object}
              maybe: {type: string, nullable: true}
              grid: {type: array, items: {type: array, items: {type: number, nullable: true}}}
              byName: {type: object, additionalProperties: *object}
              tags:
                type: array
                items: {type: object, required: [value], properties: {value: *text}}
              template:
                type: object
                x-kubernetes-embedded-resource: true
                x-kubernetes-preserve-unknown-fields: true
  - name: v2
    schema: *schema
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: awkward.example.org
  names: {kind: Mod}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              forProvider: {type: object, nullable: true, properties: {a: {type: string}}}
