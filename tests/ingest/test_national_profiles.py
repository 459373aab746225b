"""Invented records in the layouts of national sources. The right answers are worked out from their code lists."""

from collections import Counter
from datetime import date

import pytest

from blackspot.errors import FileError
from blackspot.ingest.importer import Options, import_files, profile_of
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.reading.archives import File
from blackspot.records.selection import Selection
from blackspot.store.counts import totals
from blackspot.store.persistence import documents
from tests.ingest.samples import column, text_files, zipped


def imported(workspace, profile, files):
    """With no options, and with every cell understood."""
    version = import_files(workspace, files, "test")
    assert profile_of(version).name == profile
    assert version.manifest.ledger.unreadable == ()
    return version


def places(version):
    pairs = zip(column(version, "longitude"), column(version, "latitude"), strict=True)
    return [None if x is None else (round(x, 2), round(y, 2)) for x, y in pairs]


def northern_ireland(year):
    return {
        f"collision{year}": f"""a_year,a_ref,a_District,a_type,a_veh,a_cas,a_day,a_month,a_hour,a_min,a_gd1,a_gd2,\
a_ctype,a_speed,a_jdet,a_light,a_weat,a_roadsc,a_speccs
{year},1,BELC,1,1,1,5,3,22,7,333830,374040,13,30,2,4,2,2,5
{year},2,DCST,3,2,1,6,3,12,0,243500,416700,11,40, , , , ,
""",
        f"vehicle{year}": f"""a_year,a_ref,v_id,v_type,v_man,v_sex,v_agegroup
{year},1,1,20,18,1,6
{year},2,1,8,9,2,3
{year},2,2,1,18,1,4
""",
        f"casualty{year}": f"""a_year,a_ref,v_id,c_id,c_class,c_sex,c_agegroup,c_sever,c_loc,c_move,c_vtype
{year},1,0,1,5,2,8,1,6,2,
{year},2,2,1,7,1,4,3, , ,1
""",
    }


def test_northern_ireland_with_references_that_start_again_each_year(workspace):
    files = text_files(**northern_ireland(2018), **northern_ireland(2019))
    version = imported(workspace, "northern_ireland", files)
    assert column(version, "severity") == ["fatal", "slight"] * 2
    assert places(version) == [(-5.93, 54.6), (-7.32, 55.0)] * 2  # the centres of Belfast and Derry
    assert column(version, "time") == ["22:07", "12:00"] * 2
    assert column(version, "road_works") == ["yes", None] * 2
    assert column(version, "involves_bus") == ["yes", "no"] * 2
    assert column(version, "road_user", "person") == ["pedestrian", "cyclist"] * 2
    assert column(version, "age_band", "person") == ["56_and_over", "18_to_35"] * 2
    assert column(version, "driver_age_band", "vehicle") == ["36_to_55", None, "18_to_35"] * 2


def test_northern_ireland_s_real_files(workspace, real_data):
    version = imported(workspace, "northern_ireland", sorted((real_data / "northern_ireland").glob("*.csv")))
    found = totals(Selection(version))
    assert (found.crashes, found.people, found.vehicles) == (6081, 9184, 11299)
    assert found.severity == {"fatal": 62, "serious": 643, "slight": 5376}
    assert Counter(column(version, "road_user", "person"))["pedestrian"] == 729
    assert column(version, "involves_pedestrian").count("yes") == 703


OLD_BAAC = {
    "caracteristiques_2009": """Num_Acc,an,mois,jour,hrmn,lum,agg,int,atm,col,com,adr,gps,lat,long,dep
200900000001,9,2,3,1230,1,2,6,2,6,109,4 rue Inventée,M,4721000,-155000,440
200900000002,9,6,7,45,5,1,1,1,7,411,,R,2090000,5545000,974
200900000003,9,6,8,905,1,1,0,1,1,209,,A,1461000,6105000,972
200900000004,9,6,9,1510,1,1,1,8,2,53,,,0,0,10
""",
    "lieux_2009": "Num_Acc,catr,voie,circ,nbv,plan,surf\n200900000001,4,0,2,2,1,2\n200900000002,2,1,0,2,0,0\n",
    "vehicules_2009": """Num_Acc,senc,catv,occutc,obs,obsm,choc,manv,num_veh
200900000001,0,07,0,0,1,1,1,A01
200900000002,0,33,0,2,0,1,1,A01
200900000003,0,01,0,0,2,1,1,A01
200900000004,0,14,0,0,2,1,1,A01
""",
    "usagers_2009": """Num_Acc,place,catu,grav,sexe,trajet,secu,an_nais,num_veh
200900000001,1,1,1,1,1,11,1970,A01
200900000001,,3,2,2,5,,1929,A01
200900000002,1,1,3,1,5,21,1990,A01
200900000003,1,1,4,2,5,21,,A01
200900000004,1,1,4,1,4,11,1960,A01
""",
}


def new_baac(key):
    return {
        "carcteristiques-2022": f'''"{key}";"jour";"mois";"an";"hrmn";"lum";"dep";"com";"agg";"int";"atm";"col";"adr";\
"lat";"long"
"202200000001";"19";"10";"2022";"16:15";"1";"30";"30189";"2";"3";"1";" -1";"Rue Inventée";" 43,8400000";"  4,3600000"
''',
        "lieux-2022": "Num_Acc;catr;voie;circ;plan;surf;vma\n202200000001;4;A;2;1;1;50\n202200000001;4;B;2;1;1;50\n",
        "vehicules-2022": "Num_Acc;id_vehicule;num_veh;catv\n202200000001;813\u00a0952;A01;80\n",
        "usagers-2022": """Num_Acc;id_usager;id_vehicule;num_veh;place;catu;grav;sexe;an_nais
202200000001;1\u00a0099\u00a0700;813\u00a0952;A01;1;1;3; -1;2008
""",
    }


@pytest.mark.parametrize("key", ["Num_Acc", "Accident_Id"])
def test_baac_old_and_new_together(workspace, key):
    version = imported(workspace, "baac", text_files(**OLD_BAAC, **new_baac(key)))
    assert column(version, "severity") == ["fatal", "serious", "slight", "slight", "serious"]
    assert column(version, "date")[::4] == [date(2009, 2, 3), date(2022, 10, 19)]
    assert column(version, "time") == ["12:30", "00:45", "09:05", "15:10", "16:15"]
    assert places(version) == [(-1.55, 47.21), (55.45, -20.9), (-61.05, 14.61), None, (4.36, 43.84)]
    assert column(version, "area") == ["Loire-Atlantique", "La Réunion", "Martinique", "Ain", "Gard"]
    assert column(version, "surface") == ["wet", None, None, None, "dry"]
    assert column(version, "age", "person") == [39, 80, 19, None, 49, 14]
    users = ["car_occupant", "pedestrian", "motorcyclist", "cyclist", "other", "cyclist"]
    assert column(version, "road_user", "person") == users
    assert not version.has("adr")


def fars(year, *, named=False):
    header, cell = (",LGT_CONDNAME", ",As coded") if named else ("", "")
    return {
        "accident": f"""STATE,ST_CASE,VE_TOTAL,PEDS,DAY,MONTH,YEAR,HOUR,MINUTE,ROUTE,LATITUDE,LONGITUD,MAN_COLL,\
TYP_INT,WRK_ZONE,LGT_COND,WEATHER,FATALS{header}
1,10001,1,1,{year % 20 + 1},1,{year},23,5,6,33.52,-86.81,0,2,0,3,2,1{cell}
1,10002,1,1,9,2,{year},99,99,1,77.7777,777.7777,0,98,1,9,99,1{cell}
1,10003,1,0,9,3,{year},12,99,3,99.9999,999.9999,0,1,0,1,10,2{cell}
""",
        "vehicle": f"STATE,ST_CASE,VEH_NO,BODY_TYP,VIN\n1,10001,1,4,A{year}\n1,10002,1,66,BBB\n1,10003,1,80,CCC\n",
        "person": f"""STATE,ST_CASE,VEH_NO,PER_NO,STR_VEH,BODY_TYP,AGE,SEX,PER_TYP,INJ_SEV
1,10001,1,1,0,4,99,1,1,0
1,10001,0,1,1,,998,2,5,4
1,10002,1,1,0,66,50,1,1,6
1,10002,0,1,1,,15,9,6,4
1,10003,1,1,0,80,30,1,1,4
1,10003,1,2,0,80,{year - 1993},2,2,4
""",
        "weather": "STATE,ST_CASE,WEATHER\n1,10001,2\n",
        "ACC_AUX": f"YEAR,STATE,ST_CASE,FATALS,A_TOD\n{year},1,10001,1,2\n",
    }


@pytest.mark.parametrize("named", [False, True])
def test_fars_as_its_whole_archive(workspace, named):
    version = imported(workspace, "fars", [zipped("FARS2021NationalCSV.zip", text_files(**fars(2021, named=named)))])
    assert column(version, "severity") == ["fatal"] * 3
    assert column(version, "killed") == [1, 1, 2]
    assert places(version) == [(-86.81, 33.52), None, None]
    assert (column(version, "time"), column(version, "hour")) == (["23:05", None, None], [23, None, 12])
    assert column(version, "involves_cyclist") == ["no", "yes", "no"]
    assert column(version, "involves_goods") == ["no", "yes", "no"]
    assert column(version, "age", "person") == [99, None, 50, 15, 30, 28]
    assert column(version, "vehicle_type", "person") == ["car", "car", "goods", "bicycle", "motorcycle", "motorcycle"]
    assert totals(Selection(version)).person_severity["fatal"] == 4
    assert not version.has("VIN") and not version.has("LGT_CONDNAME")


@pytest.mark.parametrize("together", [False, True])
def test_fars_case_numbers_start_again_each_year(workspace, together):
    years = [zipped(f"FARS{year}NationalCSV.zip", text_files(**fars(year))) for year in (2020, 2021)]
    for files in [years] if together else [years[:1], years[1:]]:
        version = import_files(workspace, files, "test", Options(append=not together))
    found = totals(Selection(version))
    assert (found.crashes, found.vehicles, found.people, found.person_severity["fatal"]) == (6, 6, 12, 8)


def test_fars_people_of_no_stated_year_are_not_guessed_at(workspace):
    files = text_files(accident_2020=fars(2020)["accident"], **fars(2021))
    with pytest.raises(FileError, match="which year"):
        import_files(workspace, files, "test")


def switrs(header="", first="", second=""):
    return {
        "CollisionRecords": f"""CASE_ID,COLLISION_DATE,COLLISION_TIME,OFFICER_ID,CNTY_CITY_LOC,PRIMARY_RD,WEATHER_1,\
COLLISION_SEVERITY,NUMBER_KILLED,NUMBER_INJURED,PCF_VIOL_CATEGORY,TYPE_OF_COLLISION,ROAD_SURFACE,ROAD_COND_1,\
ROAD_COND_2,LIGHTING,PEDESTRIAN_ACCIDENT,BICYCLE_ACCIDENT,MOTORCYCLE_ACCIDENT,TRUCK_ACCIDENT,LATITUDE,LONGITUDE{header}
9000001,20190304,2130,77,1942,MAIN ST,C,2,0,1,10,G,B,B,D,C,Y,,,,34.05,118.25{first}
9000002,20190305,2500,78,0109,RT 880,-,0,0,0,-,C,A,H,-,A,,,,Y,,{second}
""",
        "PartyRecords": """CASE_ID,PARTY_NUMBER,PARTY_TYPE,PARTY_SEX,PARTY_AGE,STWD_VEHICLE_TYPE,RACE
9000001,1,1,M,40,A,O
9000001,2,2,F,12,N,O
9000002,1,1,-,998,G,
""",
        "VictimRecords": """CASE_ID,PARTY_NUMBER,VICTIM_ROLE,VICTIM_SEX,VICTIM_AGE,VICTIM_DEGREE_OF_INJURY
9000001,2,3,F,12,5
9000001,1,2,M,998,0
""",
    }


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ((), [(-118.25, 34.05), None]),
        ((",POINT_X,POINT_Y", ",,", ",-122.27,37.8"), [(-118.25, 34.05), (-122.27, 37.8)]),
    ],
    ids=["raw", "TIMS"],
)
def test_switrs(workspace, more, expected):
    files = [File(f"{name}.txt", text.encode()) for name, text in switrs(*more).items()]
    version = imported(workspace, "switrs", files)
    assert places(version) == expected
    assert column(version, "date") == [date(2019, 3, 4), date(2019, 3, 5)]
    assert column(version, "time") == ["21:30", None]
    assert column(version, "severity") == ["serious", "damage_only"]
    assert column(version, "area") == ["Los Angeles", "Alameda"]
    assert column(version, "road_works") == ["yes", "no"]
    assert column(version, "involves_pedestrian") == ["yes", "no"]
    assert column(version, "vehicle_type", "vehicle") == ["car", "goods"]
    assert column(version, "driver_under_18") == ["no", None]
    alone = import_files(workspace, files[:1], "crashes alone")
    assert column(alone, "involves_cyclist") == ["no", "no"]
    assert column(version, "severity", "person") == ["serious", "damage_only"]
    assert not version.has("RACE") and not version.has("OFFICER_ID")


SWISS = """AccidentUID,AccidentType,AccidentType_de,AccidentSeverityCategory,AccidentInvolvingPedestrian,\
AccidentInvolvingBicycle,AccidentInvolvingMotorcycle,RoadType,AccidentLocation_CHLV95_E,AccidentLocation_CHLV95_N,\
CantonCode,MunicipalityCode,AccidentYear,AccidentMonth,AccidentWeekDay,AccidentHour
A1,at0,Schleuder- oder Selbstunfall,as1,false,true,false,rt433,2600000,1200000,BE,0351,2021,5,aw401,00
A2,at00,Andere,as4,false,false,false,rt430,2683000,1248000,ZH,0261,2021,6,aw407,
"""


def test_switzerland(workspace):
    version = imported(workspace, "switzerland", text_files(RoadTrafficAccidentLocations=SWISS))
    assert places(version) == [(7.44, 46.95), (8.54, 47.38)]  # the grid's origin in Bern, and Zurich's station
    assert column(version, "severity") == ["fatal", "damage_only"]
    assert column(version, "weekday") == ["monday", "sunday"]
    assert column(version, "hour") == [0, None]
    assert column(version, "collision_type") == ["Skidding or single vehicle", "Other"]
    assert column(version, "involves_cyclist") == ["yes", "no"]


CANADA = """C_YEAR,C_MNTH,C_WDAY,C_HOUR,C_SEV,C_VEHS,C_CONF,C_WTHR,V_ID,V_TYPE,P_SEX,P_AGE,P_PSN,P_ISEV,P_USER,C_CASE
2019,01,1,08,1,01,01,3,01,14,M,30,11,1,5,7
2019,01,1,08,1,01,01,3,01,14,F,UU,21,2,5,7
2019,01,1,08,1,01,01,3,99,NN,F,70,99,3,3,7
2019,UU,U,UU,2,01,QQ,U,01,17,M,12,11,2,4,8
"""


def test_canada(workspace):
    version = imported(workspace, "canada", text_files(y_2019_en=CANADA))
    assert column(version, "severity") == ["fatal", "injury"]
    assert column(version, "hour") == [8, None]
    assert column(version, "casualty_class", "person") == ["driver", "passenger", "pedestrian", "driver"]
    assert column(version, "severity", "person") == ["damage_only", "injury", "fatal", "injury"]
    assert column(version, "involves_cyclist") == ["no", "yes"]


SPAIN = """ID_ACCIDENTE,ANYO,MES,DIA_SEMANA,HORA,COD_PROVINCIA,CARRETERA,KM,TOTAL_MU24H,TOTAL_HG24H,TOTAL_MU30DF,\
TOTAL_HG30DF,TOTAL_HL30DF,TOTAL_VEHICULOS,CONDICION_ILUMINACION,CONDICION_METEO
1,2022,1,7,3,28,M-30,12.5,0,1,1,0,0,1,4,3
2,2022,2,1,14,8,No inventariada,,0,0,0,0,2,2,1,999
"""


def test_spain_counts_the_dead_at_thirty_days(workspace):
    version = imported(workspace, "spain", text_files(TABLA_ACCIDENTES_22=SPAIN))
    assert column(version, "severity") == ["fatal", "slight"]
    assert column(version, "weekday") == ["sunday", "monday"]
    assert column(version, "road_name") == ["M-30", None]
    assert column(version, "light") == ["dark_lit", "daylight"]


NEW_ZEALAND = """X,Y,OBJECTID,bicycle,bus,crashSeverity,crashYear,fatalCount,light,minorInjuryCount,moped,motorcycle,\
pedestrian,roadSurface,seriousInjuryCount,tlaName,truck,weatherA
1748800,5427900,1,0,1,Serious Crash,2020,0,Overcast,0,1,0,1,Sealed,1,Wellington City,0,Light rain
1757300,5920500,2,0,0,Non-Injury Crash,2021,0,Dark,0,0,0,,Unsealed,0,Auckland,2,Null
"""


def test_new_zealand(workspace):
    version = imported(workspace, "new_zealand", text_files(cas=NEW_ZEALAND))
    assert places(version) == [(174.78, -41.29), (174.76, -36.85)]  # the centres of Wellington and Auckland
    assert column(version, "severity") == ["serious", "damage_only"]
    assert column(version, "involves_pedestrian") == column(version, "involves_motorcycle") == ["yes", "no"]
    assert column(version, "weather") == ["rain", None]


def test_no_profile_takes_another_source_s_files(workspace):
    sources = {
        "northern_ireland": northern_ireland(2018),
        "baac": OLD_BAAC,
        "fars": {name: text for name, text in fars(2021).items() if name in ("accident", "vehicle", "person")},
        "switrs": switrs(),
        "switzerland": {"all": SWISS},
        "canada": {"all": CANADA},
        "spain": {"all": SPAIN},
        "new_zealand": {"all": NEW_ZEALAND},
        None: {
            "own": "case_id,date,time,year,month,day,hour,minute,latitude,longitude,severity,weather,state,sex,age",
            "French": "id,an,mois,jour,hrmn,lat,long,dep,lum,atm,col,int,agg",
            "NHTSA's sample": "CASENUM,YEAR,MONTH,HOUR,MINUTE,VE_TOTAL,MAN_COLL,TYP_INT,LGT_COND,WEATHER,WRK_ZONE",
        },
    }
    profiles = documents.available(workspace, Profile)
    for source, files in sources.items():
        for text in files.values():
            headers = text.splitlines()[0].split(",")
            fitting = [name for name, own in profiles.items() if own.table_for(headers, strict=True) is not None]
            assert fitting == ([source] if source else [])
