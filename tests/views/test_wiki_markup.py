import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from app.views import markdown


def render(text):
    return (
        str(markdown.render(text, jira=True))
        .replace(' rel="nofollow noopener noreferrer"', "")
        .replace(' tabindex="0"', "")
    )


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("h2. Steps\nOne\ntwo\n\nThree", "<h3>Steps</h3><p>One<br>two</p><p>Three</p>"),
        (
            "*Bold*, _slanted_, -gone- and {{a<b>}}",
            "<p><strong>Bold</strong>, <em>slanted</em>, <del>gone</del> and <code>a&lt;b&gt;</code></p>",
        ),
        ("{{{}x{}}} {*}y{*} {color:red}z{color} \\[a\\]", "<p><code>x</code> <strong>y</strong> z [a]</p>"),
        (
            "a_b_c, 2 * 3 * 4, mvn -q -Dx-y and C:\\\\dir",
            "<p>a_b_c, 2 * 3 * 4, mvn -q -Dx-y and C:\\\\dir</p>",
        ),
        ("# One\n#* Two\n# Three", "<ol><li>One<ul><li>Two</li></ul></li><li>Three</li></ol>"),
        (
            "{quote}Said {code:java}*x*{code}{quote}bq. More",
            "<blockquote><p>Said</p><pre><code>*x*</code></pre></blockquote><blockquote>More</blockquote>",
        ),
        ("{noformat}\nnever closed", "<pre><code>never closed</code></pre>"),
        (
            "||a||b||\n|[x|https://a.example]| |",
            '<table><tbody><tr><th>a</th><th>b</th></tr><tr><td><a href="https://a.example">x</a></td><td></td></tr></tbody></table>',
        ),
        (
            "https://a.example/_x_/y [~ada] [^log.txt]",
            '<p><a href="https://a.example/_x_/y">https://a.example/_x_/y</a> @ada log.txt</p>',
        ),
        ("[{{b3e<}}|https://a.example]", '<p><a href="https://a.example"><code>b3e&lt;</code></a></p>'),
        ("!shot.png|width=5! Oh! No!", "<p>[image] Oh! No!</p>"),
        (
            "<script>x</script> [x|javascript:y] **not** `Markdown`",
            "<p>&lt;script&gt;x&lt;/script&gt; [x|javascript:y] **not** `Markdown`</p>",
        ),
    ],
)
def test_markup(text, html):
    assert render(text) == html


@given(
    st.lists(
        st.sampled_from(
            [*'*_-|[]{}!\\\n #<>"', "{code}", "{quote}", "h1. ", "https://a.example", "x.png", "<img src=x>"]
        )
    )
)
def test_nothing_is_run_or_loaded(pieces):
    tags = {node.tag for node in LexborHTMLParser(render("".join(pieces))).css("body *")}
    assert tags.isdisjoint({"img", "script", "h1"})
