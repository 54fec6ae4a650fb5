"""Cases whose remediations show every shape of HCL that is written for AWS."""

from tests.policies.aws.examples import OU, case_of, content_of, declared, deny, described, edited

HOSTILE = 'a "b" ${file("x")} %{if} $(id) \'c\'\n`d`'
RICH = content_of(
    deny(["s3:Put*", "s3:DeleteBucket"], Resource="arn:aws:s3:::${aws:username}/*"),
    deny(Sid=None, Condition={"Bool": {"aws:SecureTransport": False}, "NumericLessThan": {"s3:TlsVersion": 1.2}}),
)
TAGS = {"tags": {"for": {"tag_key": {"@@assign": "For"}, "tag_value": {"@@append": ["a", "b"]}}}}

SAMPLES = [
    case_of([declared(skip_destroy=True)], described(RICH, Name=HOSTILE, Description=HOSTILE, tags={HOSTILE: "x"})),
    edited({"tags": {}}, TAGS, "TAG_POLICY"),
    case_of([declared()], described(), described(RICH, "p-example2", targets=[OU, "111111111111"], Name="1 st")),
    case_of([declared()], described(), described(RICH, "p-example3", Type="RESOURCE_CONTROL_POLICY", tags=None)),
]
