"""Words that say nothing in any field, in lower case and without accents."""

# Common lists also drop "fire", "thin" and "system", which matter in some fields.
ENGLISH = """
a about am an and any are as at be been being but by could did do does for from had has have having
he her his how i if in into is it its like looking me my need needs of on onto or our same shall
she should so some somebody someone something such than that the their them then there therefor
thereof these they this those to us using via want wants was we were what when where which while
who whose will with would you your
"""

# These count only among texts of their language: in English, a "die" is a chip.
OTHER_LANGUAGES = {
    "Dutch": """
        aan als bij dat de deze die dit door een en er hebben heeft het ik maar met naar niet om ons
        onze ook op over te tot uit van voor werd wij wordt zich zijn zoeken
    """,
    "French": """
        au aux avec avons besoin ce ces cette cherchons d dans de des du elle en est et il ils je l
        la le les leur mais ne nos notre nous ou par pas pour qu que qui sa se ses son sont sur un
        une
    """,
    "German": """
        als auch auf aus bei beim bis brauchen das dass dem den der des die durch ein eine einem
        einen einer eines es fur haben hat ich im ist mit muss mussen nach nicht oder seit sich sie
        sind soll suchen uber um und uns unser unsere vom von vor wegen werden wir wird wurde zu zum
        zur
    """,
    "Italian": """
        abbiamo al alla cerchiamo che con da dal dei del dell della delle di e gli ha il l la le lo
        nel nella noi non nostra nostro o per si sono su sul sulla tra un una uno
    """,
    "Portuguese": """
        ao aos com da das de dos e em esta este foi na nao nas no nos nossa nosso o os ou para pela
        pelo por precisamos que se sobre temos um uma
    """,
    "Spanish": """
        al buscamos como con de del el en entre es esta este fue la las lo los necesitamos no
        nuestra nuestro o para por que se sobre su sus tenemos un una y
    """,
}
