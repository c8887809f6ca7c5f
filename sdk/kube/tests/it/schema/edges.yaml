# Inputs on which we must agree with a real API server, which supplies the answers.
# Each of `values` is created under `schema`; each of `updates` is an old and a new value.
cases:
- schema: {type: integer, format: int32}
  values: [1, 2.0, 1.5, "1", 2147483648, 9223372036854775807, 9223372036854775808, 1e20, null, true]
- schema: {type: number, format: float, minimum: 0.5, maximum: 2, exclusiveMaximum: true}
  values: [0.5, 0.49, 0, 1, 2, 1.999, "1"]
- schema: {type: number, multipleOf: 0.1}
  values: [0.3, 0.7, 0.35, 0, -0.3, 3, 1234.5]
- schema: {type: number, multipleOf: 2.5, maximum: 7.5, exclusiveMaximum: true}
  values: [2.5, 4, 5, 6, 7]
- schema: {type: integer, multipleOf: 5, minimum: -10, exclusiveMinimum: true}
  values: [0, -5, -10, 12, 15]
- schema: {type: string, minLength: 2, maxLength: 3, pattern: '^\w+$|é'}
  values: [a, ab, abcd, ééé, "a\n", "٤٢", {}, []]
- schema: {type: string, nullable: true, enum: [a, b]}
  values: [a, A, null]
- schema: {type: string, nullable: true, enum: [a, null]}
  values: [a, null]
- schema: {type: string, nullable: true, default: a}
  values: [null, b]
- schema: {type: number, enum: [1, 2.5]}
  values: [1, 2.5, 2]
- schema: {type: array, items: {type: string}, enum: [[a], []]}
  values: [[a], [], [b]]
- schema: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: '^\d+%$', maximum: 5}
  values: [1, 6, 1.5, "5%", five, true, null, {}, []]
- schema: {type: array, items: {type: integer, default: 7}, minItems: 1, maxItems: 2}
  values: [[], [null], [1, 2, 3], {}]
- schema: {type: array, items: {type: string, nullable: true}}
  values: [[null, a]]
- schema: {type: array, items: {x-kubernetes-preserve-unknown-fields: true}}
  values: [[null, {a: null}, [1]]]
- schema: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object, properties: {a: {type: object}}}}
  values: [[{b: 1}], [{a: {b: 1}}]]
- schema: {type: array, x-kubernetes-list-type: set, items: {type: number}}
  values: [[1, 2], [1, 1], [1.5, 1.5]]
- schema: {type: array, x-kubernetes-list-type: set, items: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}}
  values: [[{a: b}, {a: c}], [{a: b}, {a: b}]]
  # Server-side apply cannot read a set of objects at all.
  createOnly: true
- schema:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [port, protocol]
    items:
      type: object
      required: [port]
      properties: {port: {type: integer}, protocol: {type: string, default: TCP}}
  values:
  - [{port: 1}, {port: 1, protocol: UDP}]
  - [{port: 1}, {port: 1, protocol: TCP}]
  - [{}]
  - [null]
- schema: {type: object, additionalProperties: {type: string}, minProperties: 1, maxProperties: 1}
  values: [{}, {a: b}, {a: null}, {a: b, c: null}, {a: b, c: d}, {a: 1}]
- schema: {type: object, additionalProperties: {type: string, default: d}}
  values: [{a: null}]
- schema: {type: object, additionalProperties: true}
  values: [{a: 1}, {a: null}, {a: {}}, {a: {b: 1}}, {a: [{b: 1}]}]
- schema: {type: object, additionalProperties: false}
  values: [{}, {a: 1}]
- schema: {type: object}
  values: [{}, {a: 1}, {a: null}]
- schema: {x-kubernetes-preserve-unknown-fields: true}
  values: [null, {a: null}, 1]
- schema: {type: object, properties: {a: {type: object, default: {}, properties: {b: {type: integer, default: 1}}}}}
  values: [{}, {a: null}, {a: {b: null}}, {a: {b: 2}}]
- schema: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  values:
  - {apiVersion: v1, kind: Thing, a: 1}
  - {apiVersion: v1, kind: Thing, metadata: {name: Any_Name}}
  - {apiVersion: v1, kind: Thing, metadata: {name: a/b}}
  - {apiVersion: v1, kind: Thing, metadata: {colour: red}}
  - {apiVersion: v1, kind: Thing, metadata: {labels: {a: 1}}}
  - {apiVersion: v1, kind: Thing, metadata: {labels: {a: b c}}}
  - {apiVersion: a/b/c, kind: Thing}
  - {apiVersion: v1, kind: Not_a_kind}
  - {apiVersion: v1, kind: ""}
  - {apiVersion: 1, kind: Thing}
  - {kind: Thing}
- schema:
    type: object
    properties: {a: {type: string}, b: {type: string, default: x}, c: {type: integer}}
    oneOf: [{required: [a]}, {required: [c], properties: {c: {minimum: 3}}}]
    not: {properties: {b: {enum: [z]}}}
  values: [{a: x}, {a: x, b: z}, {c: 3}, {c: 2}, {a: x, c: 2}, {a: x, c: 3}, {}, {a: null}]
- schema: {type: integer, allOf: [{minimum: 1}, {anyOf: [{maximum: 2}, {multipleOf: 10}]}]}
  values: [0, 1, 3, 10]
- schema: {type: number, x-kubernetes-validations: [{rule: self / 2.0 > 1.0}]}
  values: [3, 2, 2.5]
- schema: {type: string, format: byte, x-kubernetes-validations: [{rule: size(self) == 2}]}
  values: [aGk=, YQ==]
- schema: {type: string, format: date, x-kubernetes-validations: [{rule: self.getFullYear() > 2000}]}
  values: ["2001-01-01", "1999-01-01"]
- schema:
    type: object
    properties: {a: {type: string, nullable: true}, b: {type: integer, default: 1}}
    x-kubernetes-validations: [{rule: has(self.a) || self.b == 1}]
  values: [{}, {b: 2}, {a: null, b: 2}, {a: x, b: 2}]
- schema: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
  values: [a]
  updates: [[a, a], [a, b], [null, a], [a, null]]
- schema: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf.orValue(5), optionalOldSelf: true}]}
  values: [4, 5]
  updates: [[6, 5], [6, 7], [null, 4]]
- schema: {type: array, maxItems: 9, x-kubernetes-list-type: set, items: {type: integer}, x-kubernetes-validations: [{rule: self == oldSelf}]}
  updates: [[[1, 2], [2, 1]], [[1, 2], [1]]]
- schema: {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: self == oldSelf}]}
  updates: [[{a: 1}, {a: 1}], [{a: 1}, {a: 2}]]
- schema: {type: object, maxProperties: 9, additionalProperties: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}}
  updates: [[{a: 2}, {a: 1}], [{a: 2}, {b: 1}]]
- schema:
    type: array
    maxItems: 9
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [id]
    items:
      type: object
      required: [id]
      properties: {id: {type: integer}, size: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}}
  updates:
  - [[{id: 1, size: 1}, {id: 2, size: 5}], [{id: 2, size: 5}, {id: 1, size: 2}]]
  - [[{id: 1, size: 1}, {id: 2, size: 5}], [{id: 2, size: 4}]]

metadata:
- {}
- {name: a.b-c}
- {name: A}
- {name: a..b}
- {name: 1}
- {generateName: a-}
- {generateName: A-}
- {name: a, generateName: A-}
- {name: a, colour: red}
- {name: a, creationTimestamp: null, labels: null}
- {name: a, labels: {a: null, example.org/b: C_d.e, c: ""}}
- {name: a, labels: {a: true}}
- {name: a, labels: {a: b c}}
- {name: a, labels: {a/b/c: d}}
- {name: a, labels: {Example.org/b: c}}
- {name: a, annotations: {Example.org/b: any thing}}
- {name: a, annotations: {a b: c}}
- {name: a, annotations: {a: 1}}
- {name: a, finalizers: [example.org/a]}
- {name: a, finalizers: [a b]}
- {name: a, ownerReferences: [{apiVersion: v1, kind: A, name: a, uid: "1"}]}
- {name: a, ownerReferences: [{apiVersion: v1, kind: A, name: a, uid: ""}]}
- name: a
  ownerReferences:
  - {apiVersion: v1, kind: A, name: a, uid: "1", controller: true}
  - {apiVersion: v1, kind: A, name: b, uid: "2", controller: true}

# Checked against the server's own OpenAPI documents.
builtIn:
  configmaps:
  - {data: {a: b, c: ""}, binaryData: {d: "", e: aGk=}, immutable: null}
  - {data: {a: 1}}
  - {binaryData: {a: "?"}}
  - {date: {}}
  pods:
  - spec: {containers: [{name: a, image: a, resources: {limits: {cpu: 1, memory: 1Gi}}, readinessProbe: {tcpSocket: {port: 80}}}]}
  - spec: {containers: [{image: a}]}
  - spec: {containers: [{name: a, image: a}, {name: a, image: a}]}
  - spec: {containers: [{name: a, image: a, ports: [{containerPort: "80"}]}]}
  - spec: {containers: [{name: a, image: a, readinessProbe: {tcpSocket: {port: true}}}]}

# Every text is tried in every format.
formats: [bsonobjectid, byte, cidr, creditcard, date, date-time, datetime, duration, email, hexcolor,
  hostname, ipv4, ipv6, isbn, isbn10, isbn13, k8s-long-name, k8s-short-name, mac, password, rgbcolor,
  ssn, uri, uuid, uuid3, uuid4, uuid5, unheard-of]
texts: ["", " ", "0", "*", a, a-, a-b, my-host, my-host.example.org, -a.org, a.b, a.b1, a_b.org, é.org, a.org.,
  507f1f77bcf86cd799439011, aGk=, aGk, "aGk=\n", a===, YQ==, a-_=,
  10.0.0.1, 010.0.0.1, 10.0.0, 10.0.0.256, +1.0.0.1, "::1", "::ffff:10.0.0.1", "fe80::1%eth0", "1::2::3",
  10.0.0.0/8, 10.0.0.1/08, 010.0.0.0/8, 10.0.0.0/33, "::/128", "::/129", 10.0.0.0/,
  "4111 1111 1111 1111", "4111111111111112", "378282246310005", "0000000000000000",
  "2024-02-29", "2023-02-29", "2024-2-9", "0000-01-01", "2024-01-01T00:00:00Z", "2024-01-01t00:00:00z",
  "2024-01-01T00:00:00.123+05:30", "2024-01-01T24:00:00Z", "2024-01-01T00:00:60Z", "2024-01-01T00:00:00",
  "2024-01-01 00:00:00Z", "2024-01-01T00:00Z",
  1h30m, -1.5s, 3 days, 1w, 2 Hours, 5 mo, 1y, P1D, 1 hrs,
  a@example.org, a@b, a.@b, "a b@c", Name <a@example.org>, '"a b"@c', a@@b, "@b",
  "#fff", fffaaa, "#ffff", "rgb(0, 10,255)", "rgb(0,0,256)", "rgb(01,0,0)",
  0-306-40615-2, 080442957X, 0-306-40615-3, 978-0-306-40615-7, 978-0-306-40615-8,
  "02:00:00:00:00:01", 02-00-00-00-00-01, 0200.0000.0001, "02:00-00:00:00:01", "02:00:00:00:00:00:00:01",
  123-45-6789, "123456789", 123 45 6789,
  "https://example.org/a b?c#d", "https://exa mple.org", "https://example.org:x", "https://[::1]:80",
  "https://u:p@example.org/%zz", "https://example.org#a", "mailto:a", /a, //a, a/b, "://a", "s3://", "/a?%",
  439f9a15-3423-5448-9de9-ba9346082e19, 439F9A15342344489DE9BA9346082E19,
  439f9a15-3423-3448-0de9-ba9346082e19, 439f9a15-3423-4448-0de9-ba9346082e19]
